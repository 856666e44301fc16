#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/cluster_options.h"
#include "cli/command.h"
#include "cli/console.h"
#include "lib/io/common/output_file.h"
#include "master/session.h"

namespace firstk::cli {

/// The options of every command that runs one job.
struct JobArguments : ClusterArguments {
  std::string output;
  std::string report;
  /// A further output of the command.
  std::string exported;
  std::string trace;
};

void add_job_options(std::vector<Option>& options, JobArguments& arguments);

/// What surrounds a command's own work. It checks all that it can before anything long begins.
class Job {
 public:
  /// Checks the options and opens the outputs. Throws InputError.
  Job(const JobArguments& arguments, const CheckpointOptions& checkpoint);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] Console& console() { return console_; }

  /// Starts the workers, or listens for them.
  Session& start();
  /// Between `start` and `finish`.
  Session& session() { return *session_; }

  /// Erases the progress bar, since the output may go to the same terminal. Like `finish`, it
  /// throws InputError where an input has changed.
  [[nodiscard]] OutputFile& output();

  [[nodiscard]] bool exports() const { return exported_.has_value(); }

  /// Gives the outputs their names, and prints the summary. `amend` adds to the report.
  void finish(const std::string& outcome, const std::function<void(Report&)>& amend = {},
              std::string_view exported_text = {});

 private:
  Console console_;
  Settings settings_;
  OutputFile output_;
  std::optional<OutputFile> exported_;
  std::optional<OutputFile> report_;
  std::optional<OutputFile> trace_;
  bool saves_;
  std::unique_ptr<Session> session_;
};

}  // namespace firstk::cli
