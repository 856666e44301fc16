#pragma once

#include <variant>

#include "lib/io/labelled_data.h"
#include "lib/sections/input_plan.h"
#include "master/membership/membership.h"

// Where the rows of an input come from, how they are cut, and who takes which section first.

namespace firstk {

/// Files or URLs. A worker makes their plan.
struct InputFiles {
  std::string path;
  ReadOptions options;
  InputUse use = InputUse::training;
  /// See ReadRequest.
  LabelRange label_range = LabelRange::any;
};

/// A collection of Dask or Ray. Each partition is a section.
struct InputPartitions {
  struct Partition {
    /// What the supplier knows it by.
    std::string handle;
    /// The worker beside which the engine has it. The pid is 0 for any worker on that host.
    std::string host;
    std::uint64_t pid = 0;
  };

  std::string name;
  std::vector<Partition> partitions;
};

/// Rows in the master's memory are the third kind. Their labels are numbers, and may be absent.
using InputSource = std::variant<InputFiles, InputPartitions, LabelledData>;

/// Throws InputError.
PlanRequest plan_request(InputFiles files, std::size_t workers);
InputPlan plan_of(const InputPartitions& input);
InputPlan plan_of(const LabelledData& rows, std::size_t workers);

/// One section of such a plan.
Examples section_of(const LabelledData& rows, const FileRange& section);

/// Partition i of a fit has the i-th run of the rows, so worker i reads most of what it will hold.
std::vector<WorkerId> readers_in_order(const InputPlan& plan, std::size_t workers);

struct PartitionReaders {
  /// For each section.
  std::vector<WorkerId> readers;
  /// The worker that reads most of each run of the rows. No two runs have the same.
  std::vector<WorkerId> owners;
};

/// Without redundancy, the worker beside a partition reads it. Otherwise one that is not beside it
/// does, so that the engine's copy and ours are not lost together.
PartitionReaders readers_of(const InputPartitions& input, const InputPlan& plan,
                            const Membership& members, const Settings& settings);
/// The worker beside each partition, or `any_worker` where that is not known.
std::vector<WorkerId> workers_beside(const InputPartitions& input, const Membership& members);

}  // namespace firstk
