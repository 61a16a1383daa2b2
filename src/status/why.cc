#include "status/why.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "status/summary.h"

namespace autoscaler::status {
namespace {

constexpr char kNoDemand[] =
    "No pending demand. Ray scales by what tasks, actors and placement groups ask for, not by "
    "load, "
    "and none of them waits for room.";

struct Advice {
  const char* for_a_cluster_file = nullptr;
  // Where a RayCluster has other keys.
  const char* for_kuberay = for_a_cluster_file;
};

// Null for a cause that passes by itself.
Value AdviceFor(const std::string& cause, bool on_kuberay) {
  static const std::map<std::string, Advice> kAdvice = {
      {"infeasible",
       {"Add a node type that has what is short, or ask for less.",
        "Add a worker group that has what is short, or ask for less."}},
      {"limit", {"Raise that max_workers.", "Raise that group's maxReplicas."}},
      {"budget",
       {"Raise max_price_per_hour, or add a cheaper node type.",
        "Raise the annotation autoscaler/max-price-per-hour, or add a cheaper group."}},
      {"unknown_price",
       {"Give that type a price_per_hour, or remove max_price_per_hour.",
        "Give that group the annotation autoscaler/price-per-hour."}},
      {"node_too_small",
       {"Ask for less, or add a larger type, and declare only what the type's nodes really have.",
        "Ask for less, or add a larger group, and declare only what the group's Pods really "
        "have."}},
      {"back_off",
       {"Add a node type to fall back on, or mend what the provider refuses.",
        "Add a worker group to fall back on, or mend what Kubernetes refuses."}},
      {"unknown_resources", {"Declare the type's resources to skip this step."}},
      {"did_not_land",
       {"Check the labels, resources and scheduling strategy that it asks for. If its runtime_env "
        "is only slow to set up, this passes by itself."}},
      {"paced", {"Raise upscaling_speed.", "Set autoscalerOptions.upscalingMode to Default."}},
      {"busy", {"End that work; a detached actor or placement group outlives its job."}},
      {"not_idle_long_enough",
       {"Lower idle_timeout_minutes, or the type's idle_timeout_s.",
        "Lower idleTimeoutSeconds, of the group or of autoscalerOptions."}},
      {"minimum", {"Lower min_workers.", "Lower minReplicas."}},
      {"floor",
       {"Clear the request: `autoscaler request CONFIG --clear`.",
        "Clear the request: run `autoscaler request CONFIG --clear` in the sidecar."}},
  };
  const auto found = kAdvice.find(cause);
  if (found == kAdvice.end()) return {};
  return on_kuberay ? found->second.for_kuberay : found->second.for_a_cluster_file;
}

std::string TitleFor(const std::string& node_cause) {
  static const std::map<std::string, const char*> kTitles = {
      {"not_idle_long_enough", "idle, but not for long enough"},
      {"minimum", "kept for a minimum"},
      {"floor", "kept for a request"},
      {"demand", "kept for pending demand"},
      {"drain_refused", "that refused a drain"},
  };
  const auto found = kTitles.find(node_cause);
  return found == kTitles.end() ? node_cause : found->second;
}

// The cause, unless the budget is in the way for want of a price, which no larger budget mends.
std::string TopicOf(const Value& status, const Value& reason) {
  const auto is_unpriced = [&](const Value& type) {
    return type["name"] == reason["node_type"] && type["price_per_hour"].IsNull();
  };
  const bool lacks_price = reason["cause"] == "budget" &&
                           std::ranges::any_of(status["node_types"].AsList(), is_unpriced);
  return lacks_price ? "unknown_price" : reason["cause"].AsString();
}

Value WithAdvice(const Value& status, Value reason) {
  reason.Set("advice", AdviceFor(TopicOf(status, reason), status["provider"] == "kuberay"));
  return reason;
}

void AddAdvice(const Value& reason, WhyItem& item) {
  const std::string advice = reason["advice"].AsString();
  if (!advice.empty() && std::ranges::count(item.advice, advice) == 0)
    item.advice.push_back(advice);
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

absl::StatusOr<Value> Explain(const Value& status, const std::string& node) {
  Value::List nodes;
  for (const Value& listed : status["nodes"].AsList()) {
    if (node.empty() || listed["instance_id"] == node || listed["ip"] == node) {
      nodes.push_back(WithAdvice(status, listed));
    }
  }
  if (nodes.empty() && !node.empty()) {
    return absl::NotFoundError(absl::StrCat("no node has the instance id or address '", node,
                                            "'; `autoscaler status --json` lists them"));
  }
  Value::List demand = node.empty() ? status["demand"].AsList() : Value::List();
  for (Value& entry : demand) {
    Value::List reasons;
    for (const Value& reason : entry["why"].AsList()) reasons.push_back(WithAdvice(status, reason));
    entry.Set("why", std::move(reasons));
  }
  const std::vector<std::string> problems = Problems(status);
  Value why = Value::Map{{"problems", Value::List(problems.begin(), problems.end())}};
  if (node.empty()) why.Set("demand", std::move(demand));
  if (!status["request"].IsNull()) {
    why.Set("request", status["request"]);
    why.Edit("request").Set("reason",
                            RequestSentence(status["request"], TimeOf(status["updated_at"])));
  }
  why.Set("nodes", std::move(nodes));
  return why;
}

std::vector<WhyItem> DemandItems(const Value& why) {
  constexpr size_t kMostItems = 30;
  std::vector<WhyItem> items;
  for (const Value& entry : why["demand"].AsList()) {
    if (IsMetFloor(entry)) continue;
    WhyItem& item = items.emplace_back(WhyItem{.title = DemandTitle(entry)});
    const Value::List& reasons = entry["why"].AsList();
    const bool is_split = reasons.size() > 1 && entry["kind"] != "group";
    for (const Value& reason : reasons) {
      item.reasons.push_back(
          absl::StrCat(is_split ? absl::StrCat(reason["count"].AsInt(), " of them: ") : "",
                       reason["reason"].AsString()));
      AddAdvice(reason, item);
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

std::vector<WhyItem> NodeItems(const Value& why) {
  constexpr size_t kNodesNamed = 4;
  std::map<std::string, std::vector<const Value*>> by_cause;
  for (const Value& node : why["nodes"].AsList())
    by_cause[node["cause"].AsString()].push_back(&node);
  std::vector<WhyItem> items;
  for (const auto& [cause, nodes] : by_cause) {
    WhyItem& item =
        items.emplace_back(WhyItem{.title = absl::StrCat(nodes.size(), " ", TitleFor(cause))});
    const size_t named = nodes.size() > kNodesNamed + 1 ? kNodesNamed : nodes.size();
    for (size_t i = 0; i < named; ++i) {
      const Value& node = *nodes[i];
      item.reasons.push_back(absl::StrCat(node["instance_id"].AsString(), " (",
                                          node["node_type"].AsString(),
                                          "): ", node["reason"].AsString()));
    }
    if (named < nodes.size()) {
      item.reasons.push_back(absl::StrCat("and ", nodes.size() - named, " more like these"));
    }
    AddAdvice(*nodes.front(), item);
  }
  return items;
}

std::string WhyText(const Value& why) {
  std::string text;
  for (const std::string& problem : why["problems"].AsStrings()) text += Paragraph("! ", problem);
  const std::vector<WhyItem> demand = DemandItems(why);
  if (why.Has("demand") && demand.empty()) {
    absl::StrAppend(&text, "\n", Paragraph("", kNoDemand));
  }
  if (why.Has("request")) {
    absl::StrAppend(&text, "\n", Paragraph("", why["request"]["reason"].AsString()));
  }
  absl::StrAppend(&text, ItemsAsText("Pending demand", demand),
                  ItemsAsText("Nodes", NodeItems(why)));
  return text.starts_with('\n') ? text.substr(1) : text;
}

}  // namespace autoscaler::status
