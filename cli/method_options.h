#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "codes/polynomial/split.h"
#include "firstk/options.h"
#include "firstk/train_options.h"

namespace firstk::cli {

// The options that a job and a sweep of such jobs share.

struct ProductArguments {
  std::string split;
  std::string reencode;
  bool no_verify = false;

  /// Sets those fields of MultiplyOptions or DistributeOptions. Throws InputError.
  template <class Options>
  [[nodiscard]] Options options(Options rest = {}) const {
    rest.verify = !no_verify;
    if (!split.empty()) rest.split = parse_split(split);
    rest.reencode = fixed_reencoding();
    rest.reencode_auto = reencode == "auto";
    return rest;
  }

 private:
  [[nodiscard]] std::optional<Split> fixed_reencoding() const;
};

void add_product_options(std::vector<Option>& options, ProductArguments& arguments);

struct FitArguments {
  TrainOptions train;
  std::string loss;
  std::string batch;
  bool no_intercept = false;
  bool no_verify = false;

  /// Throws InputError.
  [[nodiscard]] TrainOptions options() const;
};

/// For the help.
struct FitDefaults {
  std::string solver;
  std::string batch;
  std::string schedule;
  std::string momentum;
};

/// All but --scheme and those that set a fit's length.
void add_fit_options(std::vector<Option>& options, FitArguments& arguments,
                     const FitDefaults& defaults);

}  // namespace firstk::cli
