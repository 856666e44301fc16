#include "bench/output/svg.h"

#include <fmt/format.h>

#include <cmath>

#include "bench/output/text.h"

namespace firstk::lab::output {
namespace {

// A tenth of a pixel does not show, and short numbers keep the files small.
double rounded(double pixels) { return std::round(pixels * 10) / 10; }

std::string path_through(const std::vector<Point>& points) {
  std::string data;
  for (const Point& point : points) {
    data += fmt::format("{}{} {}", data.empty() ? 'M' : ' ', rounded(point.x), rounded(point.y));
  }
  return data;
}

std::string stroke(const Pen& pen) {
  std::string attributes = fmt::format(R"(stroke="{}")", pen.colour);
  if (pen.width != 1) attributes += fmt::format(R"( stroke-width="{}")", rounded(pen.width));
  if (!pen.dash.empty()) attributes += fmt::format(R"( stroke-dasharray="{}")", pen.dash);
  return attributes;
}

}  // namespace

void Svg::rectangle(const Box& box, std::string_view fill) {
  if (box.width <= 0 || box.height <= 0) return;
  body_ +=
      fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}"/>)", rounded(box.left),
                  rounded(box.top), rounded(box.width), rounded(box.height), fill);
}

void Svg::line(const std::vector<Point>& points, const Pen& pen) {
  if (points.size() > 1) path(path_through(points), pen);
}

void Svg::path(std::string_view data, const Pen& pen) {
  if (!data.empty()) body_ += fmt::format(R"(<path d="{}" {}/>)", data, stroke(pen));
}

void Svg::polygon(const std::vector<Point>& corners, std::string_view fill, const Pen& pen) {
  body_ += fmt::format(R"(<path d="{}z" fill="{}" {}/>)", path_through(corners), fill, stroke(pen));
}

void Svg::text(Point at, std::string_view words, const Font& font) {
  if (words.empty()) return;
  const double x = rounded(at.x);
  const double y = rounded(at.y);
  body_ +=
      fmt::format(R"(<text x="{}" y="{}" font-size="{}" fill="{}")", x, y, font.size, font.colour);
  if (font.anchor == Anchor::middle) body_ += R"( text-anchor="middle")";
  if (font.anchor == Anchor::end) body_ += R"( text-anchor="end")";
  if (font.bold) body_ += R"( font-weight="bold")";
  if (font.upright) body_ += fmt::format(" transform=\"rotate(-90 {} {})\"", x, y);
  body_ += fmt::format(">{}</text>\n", escaped(words));
}

std::string Svg::document(double width, double height, std::string_view title) const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(role="img" font-family="Helvetica, Arial, sans-serif" fill="none" )"
      R"(stroke-linejoin="round"><title>{2}</title><rect width="{0}" height="{1}" fill="#fff"/>)"
      "\n{3}</svg>\n",
      std::ceil(width), std::ceil(height), escaped(title), body_);
}

}  // namespace firstk::lab::output
