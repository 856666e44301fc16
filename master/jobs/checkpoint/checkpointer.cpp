#include "master/jobs/checkpoint/checkpointer.h"

#include <cmath>
#include <filesystem>

#include "lib/base/fingerprint.h"
#include "lib/base/input_watch.h"
#include "lib/base/option_names.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/output_file.h"
#include "master/jobs/checkpoint/shards.h"

namespace firstk {
namespace {

constexpr Seconds usual_interval = 5;
constexpr double most_of_the_time = 0.05;

std::string path_in(const CheckpointOptions& options) {
  return std::filesystem::path(options.directory) / "checkpoint";
}

std::optional<Checkpoint> read_from_disk(const CheckpointOptions& options) {
  const std::string path = path_in(options);
  if (!std::filesystem::exists(path)) return std::nullopt;
  const Bytes bytes = map_file(path);
  try {
    return Checkpoint::from_bytes(bytes);
  } catch (const InputError& error) {
    fail<InputError>("cannot use {}: {}", path, error.what());
  }
}

void require_same(const JobFacts& saved, const JobFacts& job, const std::string& where) {
  const auto value = [](const JobFacts& facts, const std::string& name) {
    return facts.contains(name) ? facts.at(name) : "not given";
  };
  const auto compare = [&](const std::string& name) {
    if (value(saved, name) == value(job, name)) return;
    fail<InputError>(
        "the checkpoint {} is of another job: {} was {} and is now {}; give the same, or start "
        "afresh in another directory without @resume",
        where, name.starts_with(flag_of("")) ? option_name(id_of(name)) : name, value(saved, name),
        value(job, name));
  };
  // Where this differs, so does all else.
  compare("the command");
  for (const JobFacts* facts : {&job, &saved}) {
    for (const auto& [name, unused] : *facts) compare(name);
  }
}

}  // namespace

void check_checkpoint_options(const CheckpointOptions& options) {
  if (options.directory.empty()) {
    if (!options.resume && !options.every) return;
    fail<InputError>("{} needs a directory; give @checkpoint",
                     options.resume ? option_name("resume") : option_name("checkpoint_every"));
  }
  const FolderLock is_free(options.directory);
  const OutputFile writable(path_in(options));
  if (options.resume) return;
  if (const std::optional<Checkpoint> old = read_from_disk(options); old && !old->finished) {
    fail<InputError>("{} holds {} steps of an unfinished job; give @resume, or remove it",
                     path_in(options), old->steps);
  }
}

std::string describe_content(const RowSource& source) {
  std::uint64_t sum = 0;
  source.for_each_piece([&](std::size_t /*first_row*/, const Block& piece) {
    for (const Bytes& part : {piece.values, piece.columns}) sum = fingerprint(part.view(), sum);
    for (std::size_t row = 1; piece.sparse && row <= piece.rows; ++row) {
      const std::size_t end = piece.entries_before(row);
      sum = fingerprint(std::as_bytes(std::span(&end, 1)), sum);
    }
  });
  return fmt::format("{}x{} with the checksum {:016x}", source.shape().rows, source.shape().cols,
                     sum);
}

Checkpointer::Checkpointer(Session& session, CheckpointOptions options,
                           const std::function<JobFacts()>& describe)
    : session_(session), options_(std::move(options)) {
  if (!enabled()) return;
  lock_.emplace(options_.directory);
  job_ = describe();
  if (options_.resume) find_checkpoint();
}

// The workers' is the newer one where the disk was full, and the only one where it was lost.
void Checkpointer::find_checkpoint() {
  std::exception_ptr unreadable;
  try {
    found_ = read_from_disk(options_);
  } catch (const InputError&) {
    unreadable = std::current_exception();
  }
  std::string where = "in " + options_.directory;
  if (found_) require_same(found_->job, job_, where);
  std::optional<JobFacts> other_job;
  const std::vector<Shard> shards = shards_on_workers(session_);
  for (Checkpoint& checkpoint : checkpoints_in(shards)) {
    if (checkpoint.job != job_) {
      other_job = checkpoint.job;
    } else if (!found_ || checkpoint.steps > found_->steps) {
      found_ = std::move(checkpoint);
      where = "on the workers";
    }
  }
  if (!found_ && unreadable) std::rethrow_exception(unreadable);
  if (!found_ && other_job) require_same(*other_job, job_, "on the workers");
  if (!found_ && !shards.empty()) {
    fail<RunError>(
        "there is no checkpoint {}, and too few of the workers that hold one have joined; bring "
        "back {} of them, or leave out @resume to start afresh",
        where, shards.back().needed);
  }
  steps_ = found_ ? found_->steps : 0;
  has_resumed_ = found_.has_value();
  had_finished_ = found_ && found_->finished;
  session_.log(LogLevel::info,
               found_ ? fmt::format("resuming after step {}, from the checkpoint {}", steps_, where)
                      : fmt::format("no checkpoint {} or on the workers; starting afresh", where));
}

std::optional<DataId> Checkpointer::data_key(std::string_view layout) const {
  if (!enabled()) return std::nullopt;
  const Settings& settings = session_.settings();
  std::uint64_t key =
      fingerprint(fmt::format("{} {} {} {} {}", layout, settings.workers, settings.tolerate,
                              settings.seed, settings.pace.value_or(0)));
  for (const auto& [name, value] : job_)
    key = fingerprint(fmt::format("{}={}\n", name, value), key);
  return key;
}

void Checkpointer::track(std::function<void(SavedState&)> list_state) {
  list_state_ = std::move(list_state);
  if (enabled()) due_ = session_.now() + options_.every.value_or(usual_interval);
  if (std::exchange(is_outdated_, false)) save(false);
  if (!found_) return;
  SavedState state(std::move(found_->state));
  list_state_(state);
  found_.reset();
}

void Checkpointer::start_over() {
  steps_ = 0;
  has_resumed_ = had_finished_ = false;
  is_outdated_ = true;
}

void Checkpointer::take_steps(const std::function<std::size_t()>& work) {
  try {
    steps_ += work();
  } catch (...) {
    if (steps_ > 0 && enabled()) {
      save(false);
      await_shards_sent(session_);
      session_.log(LogLevel::info, phrase("saved step {}; @resume goes on from there", steps_));
    }
    throw;
  }
  if (enabled() && session_.now() >= due_) save(false);
}

void Checkpointer::save(bool finished) {
  if (!enabled()) return;
  require_unchanged_inputs();
  const Time start = session_.now();
  SavedState state;
  list_state_(state);
  const Bytes bytes = Checkpoint{job_, steps_, finished, state.parts()}.to_bytes();
  try {
    // The state tells much about the data.
    OutputFile file(path_in(options_), true);
    file.write(bytes.view());
    file.commit();
    disk_failed_ = false;
  } catch (const Error& error) {
    if (!std::exchange(disk_failed_, true)) {
      session_.log(
          LogLevel::warning,
          fmt::format("{}; the earlier checkpoint stays, and the job goes on", error.what()));
    }
  }
  if (!finished) send_shards(session_, bytes);
  session_.log(LogLevel::detail, fmt::format("checkpoint after step {}", steps_));
  const Time end = session_.now();
  due_ = end + options_.every.value_or(std::max(usual_interval, (end - start) / most_of_the_time));
}

}  // namespace firstk
