#include "support/chart.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "support/html.h"

namespace autoscaler {
namespace {

// The plot within a picture of 520 by 210.
constexpr double kPlotLeft = 52;
constexpr double kPlotRight = 500;
constexpr double kPlotTop = 12;
constexpr double kPlotBottom = 184;

struct Axes {
  absl::Duration length;
  double level_step = 1;
  int level_steps = 1;

  double X(absl::Duration at) const {
    return kPlotLeft + (kPlotRight - kPlotLeft) * absl::FDivDuration(at, length);
  }
  double Y(double level) const {
    return kPlotBottom - (kPlotBottom - kPlotTop) * level / (level_step * level_steps);
  }
};

// The level axis has up to five steps of 1, 2 or 5 times a power of ten.
Axes FitAxes(const Chart& chart) {
  double highest = 0;
  bool whole = true;
  for (const Chart::Series& series : chart.series) {
    for (const Chart::Point& point : series.points) {
      highest = std::max(highest, point.level);
      whole = whole && point.level == std::floor(point.level);
    }
  }
  Axes axes{.length = std::max(chart.length, absl::Seconds(1))};
  if (highest <= 0) return axes;
  const double least_step = std::max(highest / 5, whole ? 1.0 : 0.0);
  const double power = std::pow(10, std::floor(std::log10(least_step)));
  for (const double factor : {10, 5, 2, 1}) {
    if (factor * power >= least_step) axes.level_step = factor * power;
  }
  axes.level_steps = static_cast<int>(std::ceil(highest / axes.level_step));
  return axes;
}

absl::Duration TimeStep(absl::Duration length) {
  constexpr std::array kSeconds = {1,    5,    10,   30,     60,     120,    300,    600,
                                   1800, 3600, 7200, 14'400, 21'600, 43'200, 86'400, 172'800};
  for (const int seconds : kSeconds) {
    if (absl::Seconds(seconds) * 7 >= length) return absl::Seconds(seconds);
  }
  return absl::Ceil(length / 7, absl::Hours(24));
}

std::string LevelLabel(double level) {
  if (level >= 1e6) return absl::StrCat(level / 1e6, "M");
  return level >= 1e3 ? absl::StrCat(level / 1e3, "k") : absl::StrCat(level);
}

void DrawAxes(const Axes& axes, bool ends_now, std::string& html) {
  for (int step = 0; step <= axes.level_steps; ++step) {
    const double level = step * axes.level_step;
    const double y = axes.Y(level);
    absl::StrAppendFormat(&html, R"(<line x1="%g" x2="%g" y1="%.1f" y2="%.1f"/>)", kPlotLeft,
                          kPlotRight, y, y);
    absl::StrAppendFormat(&html, R"(<text x="%g" y="%.1f" text-anchor="end">%s</text>)",
                          kPlotLeft - 8, y + 4, LevelLabel(level));
  }
  for (absl::Duration at; at <= axes.length; at += TimeStep(axes.length)) {
    absl::StrAppendFormat(
        &html, R"(<text x="%.1f" y="%g" text-anchor="middle">%s</text>)",
        axes.X(ends_now ? axes.length - at : at), kPlotBottom + 18,
        ends_now && at == absl::ZeroDuration() ? "now" : absl::FormatDuration(ends_now ? -at : at));
  }
}

std::string Colour(const Chart::Series& series) {
  return absl::StrCat("var(--series-", series.colour % 4, ")");
}

void DrawSeries(const Axes& axes, const Chart::Series& series, std::string& html) {
  if (series.points.empty()) return;
  double level = series.points.front().level;
  const std::string width =
      series.lines_above == 0
          ? ""
          : absl::StrFormat(";stroke-width:%g;opacity:%.2f", 1.8 + 3.6 * series.lines_above,
                            0.55 / series.lines_above);
  absl::StrAppendFormat(&html, R"(<path style="stroke:%s%s"%s d="M%.1f %.1f)", Colour(series),
                        width, series.dashed ? R"( stroke-dasharray="4 3")" : "",
                        axes.X(series.points.front().at), axes.Y(level));
  for (const Chart::Point& point : series.points) {
    if (point.level == level) continue;
    level = point.level;
    absl::StrAppendFormat(&html, "H%.1fV%.1f", axes.X(point.at), axes.Y(level));
  }
  absl::StrAppend(&html, "H", kPlotRight, "\"/>");
}

}  // namespace

std::string ChartToHtml(const Chart& chart) {
  const std::string title = EscapeHtml(chart.title);
  std::string html = absl::StrCat("<figure><figcaption>", title);
  for (const Chart::Series& series : chart.series) {
    if (series.name.empty()) continue;
    absl::StrAppend(&html, R"(<span style="color:)", Colour(series), "\">",
                    series.dashed ? "╍ " : "━ ", EscapeHtml(series.name), "</span>");
  }
  absl::StrAppend(&html, R"(</figcaption><svg viewBox="0 0 520 210" role="img" aria-label=")",
                  title, "\">");
  const Axes axes = FitAxes(chart);
  DrawAxes(axes, chart.ends_now, html);
  for (const Chart::Series& series : chart.series) DrawSeries(axes, series, html);
  return html + "</svg></figure>\n";
}

}  // namespace autoscaler
