#pragma once

#include <memory>
#include <string>
#include <vector>

#include "firstk/data_format.h"
#include "firstk/detail/eigen.h"
#include "firstk/detail/export.h"

namespace firstk {

struct LabelledData;
struct Model;

/// Rows of features, dense or sparse, perhaps with labels, weights and offsets. It never changes,
/// and copies share their memory. Making one throws InputError for what cannot be used.
class FIRSTK_API Dataset {
 public:
  /// Copies any Eigen matrix or expression. Leave out the labels only to predict.
  template <detail::Matrix X>
  explicit Dataset(const X& features, const Eigen::VectorXd& labels = {},
                   const Eigen::VectorXd& weights = {}, const Eigen::VectorXd& offsets = {})
      : Dataset(detail::copy_of(features), labels, weights, offsets) {}

  /// A LIBSVM file, a table, or a matrix file with ReadOptions::labels.
  static Dataset read(const std::string& path, const ReadOptions& options = {});

  /// Reads a file in the way that the model's training data was read. It may lack labels.
  static Dataset read_for(const Model& model, const std::string& path,
                          const ReadOptions& options = {});

  [[nodiscard]] Eigen::Index rows() const;
  [[nodiscard]] Eigen::Index features() const;
  /// What the reader found worth saying, such as rows that it dropped.
  [[nodiscard]] const std::vector<std::string>& warnings() const;

 private:
  friend const LabelledData& content_of(const Dataset& data);

  Dataset(const detail::MatrixData& features, const Eigen::VectorXd& labels,
          const Eigen::VectorXd& weights, const Eigen::VectorXd& offsets);
  explicit Dataset(LabelledData data);

  std::shared_ptr<const LabelledData> data_;
};

}  // namespace firstk
