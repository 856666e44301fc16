#include "master/input/input_sources.h"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "lib/base/fail.h"
#include "lib/io/supplier/urls.h"
#include "lib/matrix/convert.h"
#include "master/data/data_request.h"

namespace firstk {
namespace {

// A worker may have been started in another folder.
void make_absolute(std::string& path) {
  if (path == "-") {
    fail<InputError>("workers cannot read standard input; name a file, or give @read_on='master'");
  }
  refuse_credentials_in(path);
  if (path.empty() || path.starts_with('/') || is_url(path)) return;
  std::error_code error;
  const bool is_pattern =
      path.find_first_of("*?[") != std::string::npos && !std::filesystem::exists(path, error);
  std::string folder;
  for (const char letter : std::filesystem::current_path().string()) {
    if (is_pattern && std::string_view("*?[\\").find(letter) != std::string_view::npos)
      folder += '\\';
    folder += letter;
  }
  path = std::filesystem::path(folder) / path;
}

Bytes numbers_in(const SpoolVector<double>& all, RowRange rows) {
  if (all.empty()) return {};
  const std::span<const double> some = std::span(all).subspan(rows.begin, rows.size());
  return Bytes::adopt(std::vector(some.begin(), some.end()));
}

}  // namespace

PlanRequest plan_request(InputFiles files, std::size_t workers) {
  PlanRequest request{files.path, {std::move(files.options)}, workers, files.use};
  request.label_range = files.label_range;
  make_absolute(request.path);
  make_absolute(request.options.labels);
  std::ranges::for_each(request.options.parts, make_absolute);
  make_absolute(request.weights_file = request.options.weights);
  return request;
}

InputPlan plan_of(const InputPartitions& input) {
  InputPlan plan{.name = input.name,
                 .input_kind = InputKind::partitions,
                 .use = InputUse::any,
                 .bytes = input.partitions.size()};
  for (const InputPartitions::Partition& partition : input.partitions) {
    const std::string name = fmt::format("partition {} of {}", plan.sections.size(), input.name);
    plan.sections.push_back({{name, partition.handle, 1, 0, 1}});
  }
  return plan;
}

InputPlan plan_of(const LabelledData& rows, std::size_t workers) {
  // A heartbeat waits behind a section.
  constexpr std::uint64_t largest_section = 8U << 20U;
  const RowSource& features = *rows.features;
  const std::size_t count = features.shape().rows;
  const auto bytes_before = [&](std::size_t row) {
    return (features.entries_before(row) * bytes_per_entry(features.shape())) +
           (row * sizeof(double));
  };
  const std::uint64_t target = section_bytes(bytes_before(count), workers, largest_section);
  InputPlan plan{
      .name = rows.name, .input_kind = InputKind::sent, .use = InputUse::any, .bytes = count};
  for (std::size_t begin = 0, end = 1; end <= count; ++end) {
    if (end == count || bytes_before(end) >= target * (plan.sections.size() + 1))
      plan.sections.push_back({{rows.name, "", count, std::exchange(begin, end), end}});
  }
  return plan;
}

Examples section_of(const LabelledData& rows, const FileRange& section) {
  const RowRange range{section.begin, section.end};
  const Block features = rows.features->read(range);
  // The message may still be on its way when the caller's memory has gone.
  return {stack_rows({&features, 1}), numbers_in(rows.labels.values, range),
          numbers_in(rows.weights, range), numbers_in(rows.offsets, range)};
}

std::vector<WorkerId> readers_in_order(const InputPlan& plan, std::size_t workers) {
  const auto count = static_cast<double>(workers);
  std::vector<WorkerId> readers;
  double before = 0;
  for (const SectionFiles& section : plan.sections) {
    const auto bytes = static_cast<double>(bytes_in(section));
    const double middle = (before + (bytes / 2)) / (static_cast<double>(plan.bytes) + 0.25);
    readers.push_back(static_cast<WorkerId>(std::min(middle * count, count - 1)));
    before += bytes;
  }
  return readers;
}

PartitionReaders readers_of(const InputPartitions& input, const InputPlan& plan,
                            const Membership& members, const Settings& settings) {
  const std::size_t workers = settings.workers;
  const auto merit = [&](std::size_t section, WorkerId worker) {
    if (!members.present(worker)) return -3;
    const InputPartitions::Partition& partition = input.partitions[section];
    const Identity& identity = members.identity(worker);
    int nearness = 0;
    if (identity.host == partition.host) nearness = identity.pid == partition.pid ? 2 : 1;
    return settings.tolerate == 0 ? nearness : -nearness;
  };
  const std::vector<WorkerId> runs = readers_in_order(plan, workers);
  const auto merit_for_run = [&](WorkerId run, WorkerId worker) {
    const auto [first, last] = std::ranges::equal_range(runs, run);
    int sum = 0;
    for (auto section = first; section != last; ++section)
      sum += merit(static_cast<std::size_t>(section - runs.begin()), worker);
    return sum;
  };

  // A section that its run's owner does not read has to move once more.
  std::vector<WorkerId> owners(workers);
  std::iota(owners.begin(), owners.end(), 0);
  for (WorkerId run = 0; run < workers; ++run) {
    for (WorkerId other = 0; other < workers; ++other) {
      if (merit_for_run(run, owners[other]) + merit_for_run(other, owners[run]) >
          merit_for_run(run, owners[run]) + merit_for_run(other, owners[other]))
        std::swap(owners[run], owners[other]);
    }
  }
  std::vector<WorkerId> readers(runs.size());
  for (std::size_t section = 0; section < runs.size(); ++section) {
    WorkerId& reader = readers[section] = owners[runs[section]];
    for (std::size_t step = 1; step < members.size(); ++step) {
      const WorkerId other = (owners[runs[section]] + step) % members.size();
      if (merit(section, other) > merit(section, reader)) reader = other;
    }
  }
  return {readers, owners};
}

std::vector<WorkerId> workers_beside(const InputPartitions& input, const Membership& members) {
  std::vector<WorkerId> workers;
  for (const InputPartitions::Partition& partition : input.partitions) {
    WorkerId& beside = workers.emplace_back(any_worker);
    for (WorkerId worker = 0; worker < members.size(); ++worker) {
      const Identity& identity = members.identity(worker);
      if (identity.host == partition.host && identity.pid == partition.pid) beside = worker;
    }
  }
  return workers;
}

}  // namespace firstk
