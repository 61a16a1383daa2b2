#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"

namespace autoscaler {

// Levels over time, each of which holds until the next.
struct Chart {
  struct Point {
    absl::Duration at;
    // Not negative.
    double level = 0;
  };
  struct Series {
    std::string name;
    // An index, 0 to 3, into the page's palette.
    int colour = 0;
    bool dashed = false;
    // How many later series may lie on top of it. It is drawn wider and paler, to show beside them.
    int lines_above = 0;
    // In order of time.
    std::vector<Point> points;
  };

  std::string title;
  // The time axis runs from zero to here.
  absl::Duration length;
  std::vector<Series> series;
  // The time axis is labelled backwards from its end.
  bool ends_now = false;
};

// A <figure> with inline SVG, for a page made by HtmlPage.
std::string ChartToHtml(const Chart& chart);

}  // namespace autoscaler
