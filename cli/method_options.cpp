#include "cli/method_options.h"

#include "firstk/error.h"
#include "lib/base/fail.h"
#include "lib/io/common/text.h"
#include "lib/model/loss.h"

namespace firstk::cli {

std::optional<Split> ProductArguments::fixed_reencoding() const {
  if (reencode.empty() || reencode == "auto") return std::nullopt;
  if (reencode.find(',') == std::string::npos) {
    fail<InputError>("--reencode is '{}'; give auto, or a split such as 8,1,1", reencode);
  }
  return parse_split(reencode);
}

void add_product_options(std::vector<Option>& options, ProductArguments& arguments) {
  options.insert(
      options.end(),
      {
          {"--split", "m,n,p", &arguments.split,
           "Blocks of a polynomial code: A is m x p, and B is p x n [the finest]"},
          {"--reencode", "auto|m,n,p", &arguments.reencode,
           "Have the workers re-encode as speeds change, or once to this split"},
          {"--no-verify", "", &arguments.no_verify, "Skip the randomised check of the result"},
      });
}

TrainOptions FitArguments::options() const {
  TrainOptions options = train;
  if (!loss.empty()) options.loss = loss_named(loss);
  options.intercept = !no_intercept;
  options.verify = !no_verify;
  if (!batch.empty()) {
    options.batch = batch == "all" ? TrainOptions::all_rows : parse_integer<int>(batch);
    if (!options.batch) {
      fail<InputError>("--batch is '{}'; give a number of rows, or all", batch);
    }
  }
  return options;
}

void add_fit_options(std::vector<Option>& options, FitArguments& arguments,
                     const FitDefaults& defaults) {
  TrainOptions& train = arguments.train;
  options.insert(
      options.end(),
      {
          {"--loss", "NAME", &arguments.loss,
           "squared, logistic, softmax or squared-hinge [logistic for two\n"
           "labels, softmax for text, squared for fractions]"},
          {"--l2", "X", &train.l2, "Adds X/2 times the weights' squares to the mean loss [1/rows]"},
          {"--l1", "X", &train.l1, "Adds X times the weights' absolute values [0]"},
          {"--no-intercept", "", &arguments.no_intercept, "Keep the intercept at 0"},
          {"--solver", "NAME", &train.solver, "auto, sgd or admm [" + defaults.solver + "]"},
          {"--placement", "NAME", &train.placement,
           "fractional, cyclic, or for is-gc such as hybrid:c1=1,groups=4\n"
           "[fractional where S + 1 divides N, else cyclic]"},
          {"--wait-for", "W", &train.wait_for,
           "Replies that end a step of is-sgd or is-gc [N - S; N with --deadline]"},
          {"--deadline", "SECONDS", &train.deadline,
           "Ends such a step sooner, once it has a reply"},
          {"--slack", "N", &train.slack, "ssp, flexrr: iterations ahead of the slowest worker [1]"},
          {"--lookahead", "R", &train.lookahead,
           "elastic-bsp: pushes to predict for a barrier [15]"},
          {"--allreduce", "NAME", &train.allreduce,
           "ring, 2d-hra or 2d-tha: workers sum among themselves, under admm\n"
           "and under bsp with sgd [2d-tha for admm]"},
          {"--group-size", "G", &train.group_size,
           "Workers in a group of 2d-hra or 2d-tha [those of one host; on a\n"
           "single host, the size that takes the fewest steps]"},
          {"--batch", "ROWS|all", &arguments.batch, "sgd: rows in a step [" + defaults.batch + "]"},
          {"--learning-rate", "X", &train.learning_rate,
           "sgd: the first rate, for standardised features [from the data]"},
          {"--momentum", "X", &train.momentum, "sgd: [" + defaults.momentum + "]"},
          {"--schedule", "NAME", &train.schedule,
           "sgd: cosine or constant [" + defaults.schedule + "]"},
          {"--no-verify", "", &arguments.no_verify,
           "Skip the check of the workers' data and arithmetic"},
      });
}

}  // namespace firstk::cli
