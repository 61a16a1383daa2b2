#include "providers/kuberay/group_labels.h"

#include <optional>
#include <set>
#include <string>

#include "absl/strings/strip.h"
#include "support/json.h"

namespace autoscaler::kuberay {
namespace {

std::optional<std::string> NodeLabelKey(absl::string_view field_path) {
  if (absl::ConsumePrefix(&field_path, "metadata.labels['") &&
      absl::ConsumeSuffix(&field_path, "']") && !field_path.empty()) {
    return std::string(field_path);
  }
  return std::nullopt;
}

std::optional<std::string> ValuePinnedByTerm(const Value& term, const std::string& key) {
  for (const Value& expression : term["matchExpressions"].AsList()) {
    const std::vector<std::string> values = expression["values"].AsStrings();
    if (expression["key"] == key && expression["operator"] == "In" && values.size() == 1) {
      return values.front();
    }
  }
  return std::nullopt;
}

// The value of a label on every Kubernetes node that the Pod may run on.
std::optional<std::string> ValuePinnedByPod(const Value& pod, const std::string& key) {
  if (pod["nodeSelector"][key].IsString()) return pod["nodeSelector"][key].AsString();
  const Value& required =
      pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  // A node need match only one term, so all terms must agree.
  std::set<std::optional<std::string>> values;
  for (const Value& term : required["nodeSelectorTerms"].AsList()) {
    values.insert(ValuePinnedByTerm(term, key));
  }
  return values.size() == 1 ? *values.begin() : std::nullopt;
}

}  // namespace

Value ReadGroupLabels(const Value& group, const Place& place) {
  Value labels = group["labels"].AsMap();
  const Value& refs = group["labelRefs"];
  if (!refs.IsNull() && !refs.IsList()) (place / "labelRefs").Error("must be a list");
  std::set<std::string> names;
  for (size_t i = 0; i < refs.AsList().size(); ++i) {
    const Value& ref = refs.AsList()[i];
    const Place at = (place / "labelRefs").Item(i);
    const auto key = NodeLabelKey(ref["valueFrom"]["nodeRef"]["fieldPath"].AsString());
    if (!key) {
      (at / "valueFrom" / "nodeRef" / "fieldPath")
          .Error("must name a label of the Kubernetes node",
                 "Write it like metadata.labels['topology.kubernetes.io/zone']");
      continue;
    }
    const std::string name = ref["name"].AsString().empty() ? *key : ref["name"].AsString();
    if (group["labels"].Has(name) || !names.insert(name).second) {
      at.Error("the group already has the label " + ToJson(name), "Give this one another `name`");
    } else if (const auto value = ValuePinnedByPod(group["template"]["spec"], *key)) {
      labels.Set(name, *value);
    } else {
      at.Warn(absl::StrCat("work that selects a value of ", ToJson(name),
                           " adds no Pod to this group, since a new Pod's value is not known"),
              absl::StrCat("If work does, make a group for each value, with ", *key,
                           " in its nodeSelector"));
    }
  }
  return labels;
}

}  // namespace autoscaler::kuberay
