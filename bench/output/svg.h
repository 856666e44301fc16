#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace firstk::lab::output {

inline constexpr std::string_view ink = "#1a1a1a";
inline constexpr std::string_view faint_ink = "#595959";
inline constexpr std::string_view alarm_ink = "#b2182b";

/// In pixels from the top left.
struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  [[nodiscard]] double right() const { return left + width; }
  [[nodiscard]] double bottom() const { return top + height; }
};

struct Pen {
  std::string_view colour = ink;
  double width = 1;
  /// As stroke-dasharray. Empty for a solid line.
  std::string_view dash;
};

enum class Anchor : std::uint8_t { start, middle, end };

struct Font {
  double size = 12;
  Anchor anchor = Anchor::start;
  std::string_view colour = ink;
  bool bold = false;
  /// Reads from bottom to top.
  bool upright = false;

  /// An estimate: the viewer picks the typeface.
  [[nodiscard]] double character_width() const { return size * (bold ? 0.56 : 0.5); }
};

/// Uses no ids and no style sheet, so that many can share a page and any editor can open one.
class Svg {
 public:
  void rectangle(const Box& box, std::string_view fill);
  void line(const std::vector<Point>& points, const Pen& pen);
  /// `data` is in SVG's path syntax.
  void path(std::string_view data, const Pen& pen);
  void polygon(const std::vector<Point>& corners, std::string_view fill, const Pen& pen);
  /// `at` is on the baseline.
  void text(Point at, std::string_view words, const Font& font);

  /// On a white background.
  [[nodiscard]] std::string document(double width, double height, std::string_view title) const;

 private:
  std::string body_;
};

}  // namespace firstk::lab::output
