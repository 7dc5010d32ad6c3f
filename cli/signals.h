#pragma once

namespace hiergraph::cli {

// Makes each signal that terminates a process, such as SIGINT, SIGHUP or SIGPIPE, first remove the temporary
// output files. Prints "interrupted" unless `quiet`. Call it before any thread starts.
void install_signal_handlers(bool quiet);

}  // namespace hiergraph::cli
