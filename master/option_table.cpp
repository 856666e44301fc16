#include "master/option_table.h"

#include <cmath>

#include "firstk/worker.h"
#include "lib/base/fail.h"

namespace firstk {
namespace {

using OptionRows = std::vector<OptionRow>;

constexpr OptionRow::Range above_0{0, false};
constexpr OptionRow::Range from_0{0, true};
constexpr OptionRow::Traits of_job{.defines_job = true};
constexpr OptionRow::Traits of_sgd_job{.defines_job = true, .only_for_sgd = true};
constexpr OptionRow::Traits of_each_input{.of_each_input = true};

OptionRows joined(OptionRows rows, const OptionRows& more) {
  rows.insert(rows.end(), more.begin(), more.end());
  return rows;
}

// clang-format off
OptionRows checkpoint_rows(CheckpointOptions& o) {
  return {
      {"checkpoint", &o.directory, "DIR",
       "Save the state of a fit or a power there, and on the workers"},
      {"checkpoint_every", &o.every, "SECONDS", "[5, or more where that would cost over 5%]", from_0},
      {"resume", &o.resume, "", "Go on from the checkpoint, if there is one"},
  };
}

OptionRows product_rows(auto& o) {
  return {
      {"scheme", &o.scheme, "NAME", "How to place and schedule the work [steered]:"},
      {"field", &o.field, "real|gf256",
       "gf256 multiplies bytes in GF(2^8), under mds or a polynomial code [real]"},
      {"split", &o.split, "m,n,p",
       "Blocks of a polynomial code: A is m x p, and B is p x n [the finest]"},
      {"reencode", ReencodeField{&o.reencode, &o.reencode_auto}, "auto|m,n,p",
       "Have the workers re-encode as speeds change, or once to this split"},
      {"code", &o.code, "FILE", "Your own generator for mds, with a row for each worker"},
      {"verify", DefaultOn{&o.verify}, "", "Skip the randomised check of the result"},
  };
}

}  // namespace

OptionRows option_table(ClusterOptions& o) {
  return {
      {"workers", &o.workers, "N",
       "Workers to start, or to expect when listening [the cores, at least 2]"},
      {"tolerate", &o.tolerate, "S",
       "Workers that may be lost at one time [0 for 1 worker, 1 up to 7, else 2]"},
      {"straggle", &o.straggle, "SPEC",
       "Inject slowness, each with optional from=ROUND and until=ROUND:"},
      {"pace", &o.pace, "GFLOPS", "Hold each worker to this speed [off]", above_0},
      {"threads", &o.threads, "T",
       "Compute threads per worker [1 when local, else the cores]", above_0},
      {"listen", &o.listen, "HOST:PORT", "Let workers dial in, and start none"},
      {"launch", &o.launch, "ENGINE",
       "Start the workers through slurm, mpi or a template such as\n"
       "  'ssh node{id} {command}'; add @listen for other hosts"},
      {"advertise", &o.advertise, "HOST",
       "The host that launched workers dial [that of @listen, or this one's name]"},
      {"timeout", &o.timeout, "SECONDS", "Give up after this long without progress [60]", above_0},
      {"seed", &o.seed, "N", "Seeds the codes, the shuffle and the slowness [0]"},
      {"secret", &o.secret},
      {"trace", &o.trace},
      {"worker_command", &o.worker_command},
  };
}

OptionRows option_table(MultiplyOptions& o) {
  const OptionRows own{{"power", &o.power, "N", "C = A^N B in N rounds, with A sent once [1]", from_0}};
  return joined(joined(product_rows(o), own), checkpoint_rows(o.checkpoint));
}

OptionRows option_table(DistributeOptions& o) {
  return joined(product_rows(o), {{"columns", &o.columns, "", "", above_0}});
}

OptionRows option_table(TrainOptions& o) {
  return joined({
      {"scheme", &o.scheme, "NAME", "How to place and schedule the work [steered]:"},
      {"loss", &o.loss, "NAME",
       "[logistic for two labels, softmax for text, squared for fractions]:"},
      {"tweedie_power", &o.tweedie_power, "P",
       "tweedie: the variance grows with this power of the mean [1.5]"},
      {"l2", &o.l2, "X",
       "Adds X/2 times the weights' squares to the mean loss [1/rows]", from_0, of_job},
      {"l1", &o.l1, "X", "Adds X times the weights' absolute values [0]", from_0, of_job},
      {"cv", &o.cv, "K",
       "Choose the penalty's strength by K folds. Of @l1 and @l2, only the\n"
       "ratio then counts [all l2]", {2, true, 1001}, of_job},
      {"standard_errors", &o.standard_errors, "", "Add them to the model, and fit it without a penalty"},
      {"intercept", DefaultOn{&o.intercept}, "", "Keep the intercept at 0"},
      {"solver", &o.solver, "NAME", "auto, sgd or admm [auto; sgd where the scheme needs it]"},
      {"steps", &o.steps, "N", "Run exactly this many steps", above_0, of_job},
      {"tol", &o.tol, "X",
       "The relative gap that counts as converged [from the data]", {0, false, 1}, of_job},
      {"placement", &o.placement, "NAME",
       "fractional, cyclic, or for is-gc such as hybrid:c1=1,groups=4\n"
       "[fractional where S + 1 divides N, else cyclic]"},
      {"code", &o.code, "FILE", "Your own coefficients for gc, with a row for each worker"},
      {"wait_for", &o.wait_for, "W",
       "Replies that end a step of is-sgd or is-gc [N - S; N with @deadline]"},
      {"deadline", &o.deadline, "SECONDS", "Ends such a step sooner, once it has a reply", above_0},
      {"slack", &o.slack, "N", "ssp, flexrr: iterations ahead of the slowest worker [1]", from_0},
      {"lookahead", &o.lookahead, "R",
       "elastic-bsp: pushes to predict for a barrier [15]", {0, false, 10'001}},
      {"allreduce", &o.allreduce, "NAME",
       "ring, 2d-hra or 2d-tha: workers sum among themselves, under admm\n"
       "and under bsp with sgd [2d-tha for admm]"},
      {"group_size", &o.group_size, "G",
       "Workers in a group of 2d-hra or 2d-tha [those of one host; on a\n"
       "single host, the size that takes the fewest exchanges]", above_0},
      {"epochs", &o.epochs, "N",
       "sgd: passes over the data [10, and at least 1000 steps]", above_0, of_sgd_job},
      {"batch", BatchField{&o.batch}, "ROWS|all",
       "sgd: rows in a step [from the data]", above_0, of_sgd_job},
      {"learning_rate", &o.learning_rate, "X",
       "sgd: the first rate, for standardised features [from the data]", above_0, of_sgd_job},
      {"momentum", &o.momentum, "X", "sgd: [0.9]", {0, true, 1}, of_sgd_job},
      {"schedule", &o.schedule, "NAME",
       "sgd: cosine or constant [cosine]", {}, {.only_for_sgd = true}},
      {"verify", DefaultOn{&o.verify}, "", "Skip the check of the workers' data and arithmetic"},
  }, checkpoint_rows(o.checkpoint));
}

OptionRows option_table(ReadOptions& o) {
  return {
      {"label", &o.label, "NAME|COLUMN", "A table's column of labels [the last]"},
      {"labels", &o.labels, "FILE", "A file with a label for each row"},
      {"ignore", &o.ignore, "A,B,...", "Columns to leave out, by name or number"},
      {"drop_missing", &o.drop_missing, "", "Leave out the rows that lack a value"},
      {"weights", &o.weights, "NAME|COLUMN|FILE", "A weight for each row"},
      {"offset", &o.offset, "NAME|COLUMN", "A table's column that is added to the score"},
      {"exposure", &o.exposure, "NAME|COLUMN", "One whose logarithm is, such as years insured"},
      {"categorical", &o.categorical, "A,B,...", "Columns of numbers that are categories, as text is"},
      {"hash", &o.hash, "BITS", "Hash the categories into 2^BITS features"},
      {"parts", &o.parts},
      {"format", &o.format, "table|libsvm", "Of text [detected; see @verbose]", {}, of_each_input},
      {"separator", &o.separator, "NAME",
       "comma, semicolon, tab, space or one character [detected]", {}, of_each_input},
      {"decimal", &o.decimal, "point|comma", "[detected]", {}, of_each_input},
      {"header", &o.header, "yes|no",
       "Whether a table's first row names it [detected]", {}, of_each_input},
      {"skip_lines", &o.skip_lines, "N",
       "Lines of title above a table [detected]", {}, of_each_input},
      {"index_base", &o.index_base, "0|1", "LIBSVM: the first index [detected]", {}, of_each_input},
      {"encoding", &o.encoding, "NAME",
       "Of text, such as UTF-16 or latin1 [UTF-8]", {}, of_each_input},
  };
}

OptionRows option_table(WorkerOptions& o) {
  return {
      {"timeout", &o.timeout, "SECONDS",
       "Give up on a master that is absent or silent for this long [60]"},
      {"advertise", &o.advertise, "HOST[:PORT]",
       "Where other workers reach this one [its address towards the master]"},
      {"allow_python", &o.allow_python, "", "Run the Python functions that the master sends"},
      {"keep", &o.keep, "", "Serve one job after another, until SIGTERM"},
      {"redial", DefaultOn{&o.redial}, "", "Exit at once when the master is lost"},
  };
}
// clang-format on

std::optional<double> OptionRow::number() const {
  if (const auto* batch = std::get_if<BatchField>(&field)) return *batch->rows;
  const auto read = [](auto target) -> std::optional<double> {
    if constexpr (requires { std::optional<double>(*target); }) return *target;
    return std::nullopt;
  };
  return std::visit(read, field);
}

bool OptionRow::is_set() const {
  if (const auto* code = std::get_if<CodeMatrix*>(&field)) return !(*code)->empty();
  const auto* word = std::get_if<std::string*>(&field);
  return word != nullptr ? !(*word)->empty() : number().has_value();
}

void OptionRow::unset() const {
  std::visit(
      [](auto target) {
        if constexpr (std::is_pointer_v<decltype(target)>) *target = {};
      },
      field);
}

void check_ranges(const OptionRows& rows) {
  for (const OptionRow& row : rows) {
    const std::optional<double> value = row.number();
    const auto [least, or_equal, below] = row.range;
    if (!value || ((*value > least || (or_equal && *value == least)) && *value < below)) continue;
    if (!std::isfinite(*value))
      fail<InputError>("{} is {}, and must be finite", option_name(row.id), *value);
    const bool is_whole = !std::holds_alternative<double*>(row.field) &&
                          !std::holds_alternative<std::optional<double>*>(row.field);
    if (is_whole && below != never) {
      fail<InputError>("{} is {}, and must be from {} to {}", option_name(row.id), *value,
                       or_equal ? least : least + 1, below - 1);
    }
    fail<InputError>("{} is {}, and must be {}{}", option_name(row.id), *value,
                     or_equal ? fmt::format("{} or more", least) : fmt::format("above {}", least),
                     below == never ? "" : fmt::format(", and below {}", below));
  }
}

}  // namespace firstk
