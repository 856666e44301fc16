#include "lib/io/common/line_watch.h"

#include "lib/base/fail.h"
#include "lib/io/common/signature.h"

namespace firstk {

void LineWatch::operator()(std::string_view piece) {
  if (start_.size() < signature_bytes) start_ += piece.substr(0, signature_bytes - start_.size());
  if (start_.size() == signature_bytes && signature_of(start_) != Signature::plain) return;
  const std::size_t line_end = piece.find_last_of("\r\n");
  if (line_end != std::string_view::npos) line_start_ = size_ + line_end + 1;
  size_ += piece.size();
  if (size_ - line_start_ <= longest_line) return;
  refuse_foreign(name_, start_);
  fail<InputError>(
      "{}: the line at byte {} is longer than the limit of {} MB; check the line ends, or save "
      "the data as .npy or .npz",
      name_, line_start_, longest_line / 1'000'000);
}

}  // namespace firstk
