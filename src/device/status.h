/* OpenCL status codes as errors. */
#ifndef DEVICE_STATUS_H
#define DEVICE_STATUS_H

#include "base/error.h"

#include <CL/cl.h>

/* NULL for CL_SUCCESS, else "WHAT failed: CL_NAME", with a hint where there is one. */
struct error *cl_check(cl_int status, const char *what);

/* Calls an OpenCL function that returns its status. */
#define CL_CALL(function, ...) cl_check(function(__VA_ARGS__), #function)

#endif
