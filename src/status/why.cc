#include "status/why.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "status/advice.h"
#include "status/autostop_text.h"
#include "status/status_json.h"
#include "status/summary.h"
#include "status/waste.h"

namespace autoscaler::status {
namespace {

constexpr char kNoDemand[] =
    "No pending demand. Ray scales by what tasks, actors and placement groups ask for, not by "
    "load, and none of them waits for room.";

absl::string_view TitleFor(NodeCause cause) {
  switch (cause) {
    case NodeCause::kNotIdleLongEnough:
      return "idle, but not for long enough";
    case NodeCause::kMinimum:
      return "kept for a minimum";
    case NodeCause::kSpare:
      return "kept as spare";
    case NodeCause::kFloor:
      return "kept for a request";
    case NodeCause::kDemand:
      return "kept for pending demand";
    case NodeCause::kDrainRefused:
      return "that refused a drain";
    default:
      return Name(cause);
  }
}

bool IsSelected(const NodeStatus& listed, const std::string& node) {
  return node.empty() || IsNamed(listed, node);
}

bool ReplacesNode(const Status& status, const ReplacementStatus& replacement,
                  const std::string& node) {
  return std::ranges::any_of(status.nodes, [&](const NodeStatus& listed) {
    return IsNamed(listed, node) && std::ranges::count(replacement.nodes, listed.instance_id) > 0;
  });
}

Value WithAdvice(Value entry, const std::string& advice) {
  entry.Set("advice", advice.empty() ? Value() : Value(advice));
  return entry;
}

void AddAdvice(const std::string& advice, WhyItem& item) {
  if (!advice.empty() && std::ranges::count(item.advice, advice) == 0) {
    item.advice.push_back(advice);
  }
}

std::string NotesOn(const NodeStatus& node) {
  std::string notes;
  if (node.work && !node.work->kept_by.empty()) {
    absl::StrAppend(&notes, "; kept by ", node.work->kept_by);
  }
  if (node.cordoned) notes += "; new work is kept off it";
  if (node.work && !node.work->wasted_per_hour && !node.work->obstacle.empty()) {
    absl::StrAppend(&notes, "; ", node.work->obstacle);
  }
  return notes;
}

std::string ItemsAsText(absl::string_view heading, const std::vector<WhyItem>& items) {
  if (items.empty()) return "";
  std::string text = absl::StrCat("\n", heading, "\n");
  for (const WhyItem& item : items) {
    text += Paragraph("  ", item.title);
    for (const std::string& reason : item.reasons) text += Paragraph("    - ", reason);
    for (const std::string& advice : item.advice) text += Paragraph("    To change it: ", advice);
  }
  return text;
}

}  // namespace

absl::Status CheckHasNode(const Status& status, const std::string& node) {
  const auto is_selected = [&](const NodeStatus& listed) { return IsSelected(listed, node); };
  if (node.empty() || std::ranges::any_of(status.nodes, is_selected)) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat("no node has the instance id, address or Ray node id '",
                                          node, "'; `autoscaler status --json` lists them"));
}

Value WhyValue(const Status& status, const std::string& node) {
  const std::vector<std::string> problems = Problems(status);
  Value why = Value::Map{{"problems", Value::List(problems.begin(), problems.end())}};
  if (status.age_s) why.Set("age_s", *status.age_s);
  if (status.pause) why.Set("pause", ToValue(*status.pause));
  for (const ScheduleStatus& schedule : status.schedules)
    why.Edit("schedules").Append(ToValue(schedule));
  Value::List demand;
  for (const DemandStatus& entry : status.demand) {
    Value& value = demand.emplace_back(ToValue(entry));
    const Value reasons = std::exchange(value.Edit("why"), Value::List());
    for (size_t i = 0; i < entry.why.size(); ++i) {
      value.Edit("why").Append(WithAdvice(reasons.AsList()[i], AdviceOn(status, entry.why[i])));
    }
  }
  if (node.empty()) why.Set("demand", std::move(demand));
  if (status.request) {
    why.Set("request", ToValue(*status.request));
    why.Edit("request").Set("reason", RequestSentence(*status.request, status.updated_at));
  }
  if (status.autostop) {
    why.Set("autostop", ToValue(*status.autostop));
    why.Edit("autostop").Set("reason", AutostopSentence(status));
  }
  Value::List nodes;
  for (const NodeStatus& listed : status.nodes) {
    if (IsSelected(listed, node)) {
      nodes.push_back(WithAdvice(ToValue(listed), AdviceOn(status, listed)));
    }
  }
  why.Set("nodes", std::move(nodes));
  why.Set("price_per_hour", status.price_per_hour);
  why.Set("ideal_price_per_hour", status.ideal_price_per_hour);
  Value::List replacements;
  for (const ReplacementStatus& replacement : status.replacements) {
    replacements.push_back(ToValue(replacement));
  }
  why.Set("replacements", std::move(replacements));
  why.Set("consolidation_limits",
          Value::List(status.consolidation_limits.begin(), status.consolidation_limits.end()));
  return why;
}

std::vector<WhyItem> DemandItems(const Status& status) {
  constexpr size_t kMostItems = 30;
  std::vector<WhyItem> items;
  for (const DemandStatus& entry : status.demand) {
    if (IsMetConstraint(entry)) continue;
    WhyItem& item = items.emplace_back(WhyItem{.title = DemandTitle(entry)});
    const bool is_split = entry.why.size() > 1 && entry.kind != EntryKind::kGroup;
    for (const DemandReason& reason : entry.why) {
      item.reasons.push_back(is_split ? absl::StrCat(reason.count, " of them: ", reason.text)
                                      : reason.text);
      AddAdvice(AdviceOn(status, reason), item);
    }
  }
  // What needs the user comes first.
  std::ranges::stable_partition(items, [](const WhyItem& item) { return !item.advice.empty(); });
  if (const size_t all = items.size(); all > kMostItems) {
    items.resize(kMostItems);
    items.push_back({.title = absl::StrCat("and ", all - kMostItems, " more; see `why --json`")});
  }
  return items;
}

std::vector<WhyItem> NodeItems(const Status& status, const std::string& node) {
  constexpr size_t kNodesNamed = 4;
  std::map<absl::string_view, std::vector<const NodeStatus*>> by_cause;
  for (const NodeStatus& listed : status.nodes) {
    if (IsSelected(listed, node)) by_cause[Name(listed.cause)].push_back(&listed);
  }
  std::vector<WhyItem> items;
  for (const auto& [name, nodes] : by_cause) {
    WhyItem& item = items.emplace_back(
        WhyItem{.title = absl::StrCat(nodes.size(), " ", TitleFor(nodes.front()->cause))});
    const size_t named = nodes.size() > kNodesNamed + 1 ? kNodesNamed : nodes.size();
    for (const NodeStatus* listed : std::span(nodes).first(named)) {
      item.reasons.push_back(
          absl::StrCat(NodeTitle(*listed), ": ", listed->reason, NotesOn(*listed)));
      AddAdvice(AdviceOn(status, *listed), item);
    }
    if (named < nodes.size()) {
      item.reasons.push_back(absl::StrCat("and ", nodes.size() - named, " more like these"));
    }
  }
  return items;
}

std::vector<WhyItem> CostItems(const Status& status, const std::string& node) {
  constexpr size_t kMostNodes = 10;
  std::vector<WhyItem> items;
  std::vector<const NodeStatus*> wasteful = WastefulNodes(status);
  std::erase_if(wasteful, [&](const NodeStatus* listed) { return !IsSelected(*listed, node); });
  for (const NodeStatus* listed :
       std::span(wasteful).first(std::min(wasteful.size(), kMostNodes))) {
    WhyItem& item = items.emplace_back(WhyItem{.title = WasteTitle(*listed)});
    if (!listed->work->obstacle.empty()) item.reasons.push_back(listed->work->obstacle);
  }
  if (wasteful.size() > kMostNodes) {
    items.push_back(
        {.title = absl::StrCat("and ", wasteful.size() - kMostNodes, " more; see `why --json`")});
  }
  for (const ReplacementStatus& replacement : status.replacements) {
    if (!node.empty() && !ReplacesNode(status, replacement, node)) continue;
    WhyItem& item = items.emplace_back(WhyItem{.title = ReplacementTitle(replacement)});
    if (!replacement.obstacle.empty()) item.reasons.push_back(replacement.obstacle);
  }
  for (const std::string& limit : status.consolidation_limits) items.push_back({.title = limit});
  const std::string ideal = node.empty() ? IdealSentence(status) : "";
  if (!ideal.empty()) items.insert(items.begin(), {.title = ideal});
  return items;
}

std::string WhyText(const Status& status, const std::string& node) {
  std::string text;
  for (const std::string& problem : Problems(status)) text += Paragraph("! ", problem);
  const std::vector<WhyItem> demand = node.empty() ? DemandItems(status) : std::vector<WhyItem>();
  if (node.empty() && demand.empty()) absl::StrAppend(&text, "\n", Paragraph("", kNoDemand));
  if (status.request) {
    absl::StrAppend(&text, "\n",
                    Paragraph("", RequestSentence(*status.request, status.updated_at)));
  }
  if (const std::string autostop = AutostopSentence(status); !autostop.empty()) {
    absl::StrAppend(&text, "\n", Paragraph("", autostop));
  }
  absl::StrAppend(&text, ScheduleLines(status), ItemsAsText("Pending demand", demand),
                  ItemsAsText("Nodes", NodeItems(status, node)),
                  ItemsAsText("Cost and replacements", CostItems(status, node)));
  return text.starts_with('\n') ? text.substr(1) : text;
}

}  // namespace autoscaler::status
