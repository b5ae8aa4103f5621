/* The layer's OpenCL. A device that has died takes no more commands, and its events report failure, though
 * only once the real commands are over. */
#include "faults/layer.h"

#include <CL/cl.h>
#include <string.h>

enum { MOST_DEAD = 8, NONE = 0 };

__typeof__(clGetEventInfo) ask_event __asm__("__real_clGetEventInfo");
__typeof__(clGetKernelInfo) ask_kernel __asm__("__real_clGetKernelInfo");

struct death {
    _Atomic(cl_device_id) device;
    cl_int status;
    bool by_kernel;
    cl_event event; /* that kernel's, and the only one that fails */
};

static struct death deaths[MOST_DEAD];
static atomic_int death_count;
static atomic_long device_bytes;

static cl_device_id device_of(cl_command_queue queue)
{
    cl_device_id device = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    return device;
}

static void kill_device(cl_device_id device, cl_int status, bool by_kernel, cl_event event)
{
    struct death *death = &deaths[death_count++ % MOST_DEAD];
    death->status = status;
    death->by_kernel = by_kernel;
    death->event = event;
    death->device = device;
}

static const struct death *death_of(cl_command_queue queue)
{
    cl_device_id device = device_of(queue);
    if (fault_is_due(FAULT_GONE))
        kill_device(device, CL_DEVICE_NOT_AVAILABLE, false, NULL);
    if (fault_is_due(FAULT_STOPPED))
        kill_device(device, CL_OUT_OF_RESOURCES, false, NULL);
    for (const struct death *death = deaths; death < deaths + MOST_DEAD; death++)
        if (device && death->device == device)
            return death;
    return NULL;
}

static cl_int event_status(cl_event event)
{
    cl_command_queue queue = NULL;
    ask_event(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
    const struct death *death = death_of(queue);
    return death && (!death->by_kernel || death->event == event) ? death->status : CL_SUCCESS;
}

static cl_int planned_status(bool may_allocate)
{
    bool is_full = may_allocate && fault_is_due(FAULT_FULL);
    return fault_is_due(FAULT_CALL) ? CL_OUT_OF_HOST_MEMORY
           : is_full                ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                                    : CL_SUCCESS;
}

static word call(wrapped *real, const word *w, bool may_allocate)
{
    cl_int status = planned_status(may_allocate);
    return status ? (word)status : pass_on(real, w);
}

static word made(wrapped *real, const word *w, int status_at, cl_int status, long size)
{
    if (status && w[status_at])
        *(cl_int *)pointer(w[status_at]) = status;
    word object = status ? 0 : pass_on(real, w);
    ledger_add(object, size);
    return object;
}

static word create(wrapped *real, const word *w, int status_at)
{
    return made(real, w, status_at, planned_status(false), 0);
}

static word create_buffer(wrapped *real, const word *w, int status_at)
{
    long size = w[1] & CL_MEM_USE_HOST_PTR ? 0 : (long)w[2], capacity = fault.number[FAULT_CAPACITY];
    cl_int status = planned_status(size);
    if (!status && size && capacity && device_bytes + size > capacity)
        status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    device_bytes += status ? 0 : size;
    return made(real, w, status_at, status, size);
}

static word release(wrapped *real, const word *w, int at)
{
    device_bytes -= ledger_remove(w[at]);
    return pass_on(real, w);
}

enum allocation { NO_BUFFERS, USES_BUFFERS };

static word enqueue(wrapped *real, const word *w, int event_at, enum allocation allocation)
{
    const struct death *death = death_of(pointer(w[0]));
    cl_int status = death ? death->status : (cl_int)call(real, w, allocation);
    if (!status && event_at && w[event_at])
        ledger_add(*(word *)pointer(w[event_at]), 0);
    return (word)status;
}

static word launch(wrapped *real, const word *w, int event_at)
{
    char name[64] = "";
    ask_kernel(pointer(w[1]), CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    word status = enqueue(real, w, event_at, USES_BUFFERS);
    if (!status && strcmp(name, "faulty") == 0) {
        fault.killed++;
        kill_device(device_of(pointer(w[0])), CL_OUT_OF_RESOURCES, true,
                    w[event_at] ? *(cl_event *)pointer(w[event_at]) : NULL);
    }
    return status;
}

/* It waits even if it then fails, as nothing runs on a device that is dead. */
static word finish(wrapped *real, const word *w, int at)
{
    cl_int status = (cl_int)pass_on(real, w);
    const struct death *death = death_of(pointer(w[at]));
    return (word)(death ? death->status : status ? status : planned_status(false));
}

static word await(wrapped *real, const word *w, int events_at)
{
    cl_int status = (cl_int)pass_on(real, w);
    if (!status && event_status(*(cl_event *)pointer(w[events_at])))
        status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return (word)(status ? status : planned_status(false));
}

/* Polls that find a command unfinished are no occasions, since their number is a matter of chance. */
static word poll(wrapped *real, const word *w, int state_at)
{
    cl_int status = (cl_int)pass_on(real, w), *state = pointer(w[state_at]);
    if (status || (cl_uint)w[1] != CL_EVENT_COMMAND_EXECUTION_STATUS || *state != CL_COMPLETE)
        return (word)status;
    status = planned_status(false);
    *state = status ? CL_QUEUED : event_status(pointer(w[0]));
    return (word)status;
}

/* The callback frees its argument. PoCL 7 runs it on a thread of its own, which the exit may overtake. */
static word hand_over(wrapped *real, const word *w, int user_at)
{
    word status = call(real, w, false);
    if (!(cl_int)status)
        ledger_remove(w[user_at]);
    return status;
}

WRAP(clBuildProgram, call, false)
WRAP(clCreateBuffer, create_buffer, 4)
WRAP(clCreateCommandQueue, create, 3)
WRAP(clCreateContext, create, 5)
WRAP(clCreateKernel, create, 2)
WRAP(clCreateProgramWithBinary, create, 6)
WRAP(clCreateProgramWithSource, create, 4)
WRAP(clEnqueueBarrierWithWaitList, enqueue, 3, NO_BUFFERS)
WRAP(clEnqueueCopyBuffer, enqueue, 8, USES_BUFFERS)
WRAP(clEnqueueCopyBufferRect, enqueue, 12, USES_BUFFERS)
WRAP(clEnqueueFillBuffer, enqueue, 8, USES_BUFFERS)
WRAP(clEnqueueMarkerWithWaitList, enqueue, 3, NO_BUFFERS)
WRAP(clEnqueueNDRangeKernel, launch, 8)
WRAP(clEnqueueReadBuffer, enqueue, 8, USES_BUFFERS)
WRAP(clEnqueueWriteBuffer, enqueue, 8, USES_BUFFERS)
WRAP(clFinish, finish, 0)
WRAP(clFlush, enqueue, NONE, NO_BUFFERS)
WRAP(clGetContextInfo, call, false)
WRAP(clGetDeviceIDs, call, false)
WRAP(clGetDeviceInfo, call, false)
WRAP(clGetEventInfo, poll, 3)
WRAP(clGetEventProfilingInfo, call, false)
WRAP(clGetKernelArgInfo, call, false)
WRAP(clGetKernelInfo, call, false)
WRAP(clGetKernelWorkGroupInfo, call, false)
WRAP(clGetMemObjectInfo, call, false)
WRAP(clGetPlatformIDs, call, false)
WRAP(clGetPlatformInfo, call, false)
WRAP(clGetProgramBuildInfo, call, false)
WRAP(clGetProgramInfo, call, false)
WRAP(clReleaseCommandQueue, release, 0)
WRAP(clReleaseContext, release, 0)
WRAP(clReleaseEvent, release, 0)
WRAP(clReleaseKernel, release, 0)
WRAP(clReleaseMemObject, release, 0)
WRAP(clReleaseProgram, release, 0)
WRAP(clSetKernelArg, call, false)
WRAP(clSetMemObjectDestructorCallback, hand_over, 2)
WRAP(clWaitForEvents, await, 1)
