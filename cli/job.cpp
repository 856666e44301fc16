#include "cli/job.h"

#include <filesystem>
#include <set>

#include "cli/output.h"
#include "cli/summary.h"
#include "lib/base/fail.h"
#include "lib/base/file_mapping.h"
#include "lib/base/input_watch.h"
#include "master/launch/tcp_runtime.h"

namespace firstk::cli {
namespace {

ClusterOptions job_options(const JobArguments& arguments, Console& console, bool saves) {
  ClusterOptions options = arguments.options(console, saves);
  options.trace = !arguments.trace.empty();
  // Panels are sent from the mapping, so a change can break a link through no fault of the
  // worker's.
  options.on_log = [log = options.on_log](LogLevel level, std::string_view text) {
    if (level != LogLevel::warning || !changed_input()) log(level, text);
  };
  return options;
}

void refuse_shared_outputs(const JobArguments& arguments) {
  std::set<std::filesystem::path> seen;
  for (const std::string& path :
       {arguments.output, arguments.exported, arguments.report, arguments.trace}) {
    if (path.empty() || path.starts_with("/dev/")) continue;
    if (!seen.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(path))).second) {
      fail<InputError>("{} is named for two outputs; give each its own file", path);
    }
  }
}

}  // namespace

void add_job_options(std::vector<Option>& options, JobArguments& arguments) {
  options.push_back({"--report", "FILE", &arguments.report, "Write the run's figures as JSON"});
  options.push_back({"--trace", "FILE", &arguments.trace, "Write a timeline that Perfetto opens"});
  add_cluster_options(options, arguments);
  help_of(options, "--straggle") += std::string("\n") + straggle_specs;
}

Job::Job(const JobArguments& arguments, const CheckpointOptions& checkpoint)
    : console_(arguments.quiet, arguments.verbose),
      settings_(job_options(arguments, console_, !checkpoint.directory.empty())),
      output_(open_output(arguments.output)),
      saves_(!checkpoint.directory.empty()) {
  if (!arguments.exported.empty()) exported_.emplace(arguments.exported);
  if (!arguments.report.empty()) report_.emplace(arguments.report);
  if (!arguments.trace.empty()) trace_.emplace(arguments.trace);
  refuse_shared_outputs(arguments);
}

// The job has failed if it still has its session, and the workers may hold its only checkpoint.
Job::~Job() {
  if (session_ && saves_) session_->lock()->members().abandon();
}

Session& Job::start() {
  raise_descriptor_limit();
  session_ = std::make_unique<Session>(settings_, tcp_runtime());
  return *session_;
}

OutputFile& Job::output() {
  require_unchanged_inputs();
  console_.erase_bar();
  return output_;
}

void Job::finish(const std::string& outcome, const std::function<void(Report&)>& amend,
                 std::string_view exported_text) {
  // The result comes first, so that it is kept whatever happens to the others.
  const Time start = session_->now();
  require_unchanged_inputs();
  output_.commit();
  if (exported_) write_whole(std::move(*exported_), exported_text);
  session_->record_phase(Recorder::Phase::write, start);
  Report report = session_->report();
  if (amend) amend(report);
  if (report_) write_whole(std::move(*report_), report.to_json());
  if (trace_) write_whole(std::move(*trace_), session_->lock()->recorder().trace());
  session_.reset();
  for (const std::string& line : summarize(outcome, report)) console_.log(LogLevel::info, line);
}

}  // namespace firstk::cli
