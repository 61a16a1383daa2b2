#include <algorithm>
#include <map>
#include <tuple>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "model/brief_duration.h"
#include "model/resource_kinds.h"
#include "status/page_markup.h"

namespace autoscaler::status {
namespace {

constexpr char kNodeListStyle[] = R"(<style>
.nodes { table-layout: fixed; min-width: 52rem; font-size: .9rem; }
.nodes th, .nodes td { text-align: left; vertical-align: top; white-space: normal; }
.nodes th { position: sticky; top: 0; background: var(--page); }
.nodes th:nth-child(1) { width: 11.5rem; }
.nodes th:nth-child(2) { width: 13rem; }
.nodes th:nth-child(3) { width: 4.5rem; }
.nodes th:nth-child(4) { width: 7rem; }
.nodes tr > :nth-child(3) { text-align: right; }
.nodes small { display: block; color: var(--faint); font-size: .8rem; }
.nodes b { font-weight: 500; color: var(--use); }
.nodes b::before { content: "● "; }
.nodes em { font-style: normal; color: var(--series-1); }
.nodes .leaving { --use: var(--faint); }
</style>)";

struct NodeLook {
  int rank = 0;
  absl::string_view word;
  absl::string_view style;
};

NodeLook LookOf(const NodeStatus& node) {
  if (node.kind == NodeKind::kHead) return {0, "head", "head"};
  if (node.cause == NodeCause::kUnhealthy) return {1, "unhealthy", "idle"};
  if (node.state == Phase::kBooting) return {3, "booting", "boot"};
  if (node.state != Phase::kRunning) return {2, Name(node.state), "leaving"};
  return node.work ? NodeLook{5, "busy", "busy"} : NodeLook{4, "idle", "idle"};
}

// "m6i.large, us-west-2a, spot", or else "8 CPU, 1 GPU".
std::string MachineWords(const NodeStatus& node, const TypeStatus* type) {
  std::vector<std::string> words = {node.instance_type, node.zone, node.market};
  if (node.instance_type.empty() && node.offering != node.node_type) words.push_back(node.offering);
  if (node.instance_type.empty() && type != nullptr) {
    for (const auto& [name, amount] : type->resources) {
      if (name.text() != "CPU" && !IsAccelerator(name.text())) continue;
      if (!amount.IsZero()) words.push_back(absl::StrCat(amount.ToDouble(), " ", name.text()));
    }
  }
  std::erase(words, "");
  return absl::StrJoin(words, ", ");
}

std::string HoldCell(const NodeStatus& node) {
  const bool is_named = node.work && !node.work->kept_by.empty();
  std::vector<std::string> notes;
  if (node.work && node.work->wasted_per_hour) {
    notes.push_back(
        Element("em", absl::StrCat("wastes ", Dollars(*node.work->wasted_per_hour), " an hour")));
  }
  if (is_named) notes.push_back(EscapeHtml(node.reason));
  if (node.cordoned) notes.emplace_back("new work is kept off it");
  if (node.outdated) notes.emplace_back("outdated");
  return absl::StrCat("<td>", EscapeHtml(is_named ? node.work->kept_by : node.reason), "<small>",
                      absl::StrJoin(notes, "; "), "</small></td>");
}

std::string NodeRow(const NodeStatus& node, const TypeStatus* type, absl::Time now) {
  const NodeLook look = LookOf(node);
  const std::string under_state =
      node.work                       ? absl::StrFormat("%.0f%% in use", 100 * node.work->load)
      : node.state == Phase::kRunning ? ""
                                      : "for " + BriefDuration(now - node.since);
  return absl::StrCat("<tr><td>", EscapeHtml(node.instance_id), Element("small", node.ip),
                      "</td><td>", EscapeHtml(node.node_type),
                      Element("small", MachineWords(node, type)), "</td>",
                      Element("td", node.price_per_hour ? Dollars(*node.price_per_hour) : "?"),
                      "<td>", Element("b", look.word, look.style), Element("small", under_state),
                      "</td>", HoldCell(node), "</tr>\n");
}

}  // namespace

std::string NodeListHtml(const Status& status) {
  if (status.nodes.empty()) return Element("p", "None.");
  std::map<absl::string_view, const TypeStatus*> types;
  for (const TypeStatus& type : status.node_types) types[type.name] = &type;
  std::vector<const NodeStatus*> nodes;
  nodes.reserve(status.nodes.size());
  for (const NodeStatus& node : status.nodes) nodes.push_back(&node);
  std::ranges::stable_sort(nodes, {}, [](const NodeStatus* node) {
    return std::pair(LookOf(*node).rank, node->work ? -node->work->wasted_per_hour.value_or(0) : 0);
  });
  std::string html = absl::StrCat(kNodeListStyle, "<table class=\"nodes\">\n<tr>");
  for (const char* heading : {"Node", "Type", "Per hour", "State", "What holds it"}) {
    html += Element("th", heading);
  }
  html += "</tr>\n";
  for (const NodeStatus* node : nodes) {
    html += NodeRow(*node, types[node->node_type], status.updated_at);
  }
  return html + "</table>\n";
}

}  // namespace autoscaler::status
