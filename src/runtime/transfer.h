/* Blocking copies between any two kinds of memory, for the moves that no single queued command can do. */
#ifndef RUNTIME_TRANSFER_H
#define RUNTIME_TRANSFER_H

#include "runtime/storage.h"

/* Without the lock. A NULL `from` means zeros, and needs a `to` on the host. */
struct error *transfer(clsched *s, const struct memory *from, const struct memory *to, size_t size);

#endif
