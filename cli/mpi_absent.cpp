#include <fmt/core.h>

#include "hiergraph/error.h"
#include "job.h"

namespace hiergraph::cli {

std::shared_ptr<Job> join_job(const Launch& launch) {
  throw InputError(fmt::format(
      "this is one of {} ranks, but this hiergraph was built without MPI; install MPI and build it "
      "with make, or unset {} to run each process on its own",
      launch.count, launch.variable));
}

}  // namespace hiergraph::cli
