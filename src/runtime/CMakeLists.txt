clsched_layer(runtime
  SOURCES attachment.c buffer.c call.c dispatcher.c fault.c flight.c future.c handle.c helper.c host_task.c
          job.c job_memory.c kernel.c leg.c lock.c loop.c pool.c pump.c route.c spill.c staging.c stats.c
          storage.c submit.c timeline.c trace.c track.c transfer.c trial.c usage.c wait.c
  USES clsched_device clsched_plan)
