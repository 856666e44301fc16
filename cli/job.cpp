#include "cli/job.h"

#include <sys/resource.h>

#include <filesystem>
#include <set>

#include "cli/interrupt.h"
#include "cli/secret_file.h"
#include "cli/summary.h"
#include "lib/base/fail.h"
#include "master/launch/tcp_runtime.h"

namespace firstk::cli {
namespace {

ClusterOptions cluster_options(const JobArguments& arguments, Console& console) {
  ClusterOptions options = arguments.cluster;
  options.secret = read_secret(arguments.secret_file);
  options.trace = !arguments.trace.empty();
  if (options.listen.empty() || !options.launch.empty())
    options.worker_command = {std::filesystem::read_symlink("/proc/self/exe")};
  options.on_log = [&](LogLevel level, std::string_view text) { console.log(level, text); };
  const bool saves = !arguments.checkpoint.directory.empty();
  options.on_progress = [&console, saves](const Progress& progress) {
    if (console.shows_progress()) console.show(progress);
    // Until now there was nothing to save, and reading a file would not have noticed a signal.
    if (saves) defer_interrupts();
    throw_if_interrupted();
  };
  return options;
}

void refuse_shared_outputs(const JobArguments& arguments) {
  std::set<std::filesystem::path> seen;
  for (const std::string& path : {arguments.output, arguments.report, arguments.trace}) {
    if (path.empty() || path.starts_with("/dev/")) continue;
    if (!seen.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(path))).second) {
      fail<InputError>("{} is named for two outputs; give each its own file", path);
    }
  }
}

// Each worker takes a descriptor, and the usual soft limit is 1,024.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void add_job_options(std::vector<Option>& options, JobArguments& arguments) {
  ClusterOptions& cluster = arguments.cluster;
  options.insert(
      options.end(),
      {
          {"--workers", "N", &cluster.workers,
           "Workers to start, or to expect with --listen [the cores, at least 2]"},
          {"--tolerate", "S", &cluster.tolerate,
           "Workers that may be lost at one time [0 for 1 worker, 1 up to 7, else 2]"},
          {"--threads", "T", &cluster.threads,
           "Compute threads per worker [1 when local, else the cores]"},
          {"--listen", "HOST:PORT", &cluster.listen, "Let workers dial in, and start none"},
          {"--launch", "ENGINE", &cluster.launch,
           "Start the workers through slurm, mpi or a template such as\n"
           "  'ssh node{id} {command}'; add --listen for other hosts"},
          {"--advertise", "HOST", &cluster.advertise,
           "The host that launched workers dial [that of --listen, or this one's name]"},
          secret_file_option(arguments.secret_file),
          {"--timeout", "SECONDS", &cluster.timeout,
           "Give up after this long without progress [60]"},
          {"--report", "FILE", &arguments.report, "Write the run's figures as JSON"},
          {"--trace", "FILE", &arguments.trace, "Write a timeline that Perfetto opens"},
          {"--checkpoint", "DIR", &arguments.checkpoint.directory,
           "Save the state of a fit or a --power there, and on the workers"},
          {"--checkpoint-every", "SECONDS", &arguments.checkpoint.every,
           "[5, or more where that would cost over 5%]"},
          {"--resume", "", &arguments.checkpoint.resume,
           "Go on from the checkpoint, if there is one"},
          {"--pace", "GFLOPS", &cluster.pace, "Hold each worker to this speed"},
          {"--straggle", "SPEC", &cluster.straggle,
           "Inject slowness, each with optional from=ROUND and until=ROUND:\n"
           "  slow:workers=2,factor=5   dead:workers=2\n"
           "  transient:p=0.1,factor=5  mixed:low=0.5,high=1.5\n"
           "  exp:mean=0.5  power-law:alpha=4  trace:file=REPORT"},
          {"--seed", "N", &cluster.seed, "Seeds the codes and the slowness [0]"},
          {"--quiet", "", &arguments.quiet, "Print only warnings and errors"},
          {"--verbose", "", &arguments.verbose, "Print more"},
      });
}

Job::Job(const JobArguments& arguments)
    : console_(arguments.quiet, arguments.verbose),
      settings_(cluster_options(arguments, console_)),
      output_(arguments.output.empty() ? OutputFile::standard_output()
                                       : OutputFile(arguments.output)),
      saves_(!arguments.checkpoint.directory.empty()) {
  if (!arguments.report.empty()) report_.emplace(arguments.report);
  if (!arguments.trace.empty()) trace_.emplace(arguments.trace);
  refuse_shared_outputs(arguments);
}

// The job has failed if it still has its session, and the workers may hold its only checkpoint.
Job::~Job() {
  if (session_ && saves_) session_->abandon();
}

Session& Job::start() {
  raise_descriptor_limit();
  session_ = std::make_unique<Session>(settings_, tcp_runtime());
  return *session_;
}

OutputFile& Job::output() {
  console_.erase_bar();
  return output_;
}

void Job::finish(const std::string& outcome, const std::function<void(Report&)>& amend) {
  Report report = session_->report();
  if (amend) amend(report);
  if (report_) report_->write(report.to_json());
  if (trace_) trace_->write(session_->trace());
  output_.commit();
  if (report_) report_->commit();
  if (trace_) trace_->commit();
  session_.reset();
  for (const std::string& line : summarize(outcome, report)) console_.log(LogLevel::info, line);
}

}  // namespace firstk::cli
