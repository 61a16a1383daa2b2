#include "config/schema.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "autoscaler/amount.h"
#include "config/provider_descriptor.h"
#include "config/tables/keys.h"
#include "model/typed_amount.h"

namespace autoscaler::config {
namespace {

Value SchemaOf(const Key& key);

absl::string_view NoteOn(const Key& key) {
  if (key.origin == KeyOrigin::kOurs) return " (not in stock Ray)";
  if (key.origin == KeyOrigin::kRay) return key.ignored.empty() ? "" : " (no effect)";
  return key.ignored.empty() ? " (legacy)" : " (legacy, no effect)";
}

Value PropertiesOf(const std::vector<Key>& keys) {
  Value properties = Value::Map();
  for (const Key& key : keys) {
    Value schema = SchemaOf(key);
    schema.Set("description", absl::StrCat(key.summary, NoteOn(key)));
    properties.Set(key.name, std::move(schema));
  }
  return properties;
}

Value OrNull(const char* type, Value::Map rest = {}) {
  rest.insert(rest.begin(), {"type", Value::List{type, "null"}});
  return rest;
}

Value ResourcesSchema() {
  const Value amount =
      Value::Map{{"type", "number"}, {"minimum", 0}, {"maximum", Amount::kMaxUnits}};
  Value size = amount;
  size.Set("type", Value::List{"number", "string"});
  size.Set("pattern", kBytesPattern);
  Value sizes;
  for (const char* name : kByteResources) sizes.Set(name, size);
  return OrNull("object", {{"properties", sizes}, {"additionalProperties", amount}});
}

Value SchemaOf(const Key& key) {
  const Value text = Value::Map{{"type", Value::List{"string", "number", "boolean"}}};
  switch (key.kind) {
    case KeyKind::kString:
      if (!key.choices.empty()) {
        Value choices = Value::List(key.choices.begin(), key.choices.end());
        choices.Append(Value());
        return Value::Map{{"enum", std::move(choices)}};
      }
      return Value::Map{{"type", Value::List{"string", "number", "boolean", "object", "null"}},
                        {"maxProperties", 0}};
    case KeyKind::kBool:
      return OrNull("boolean");
    case KeyKind::kInteger:
    case KeyKind::kNumber:
      return OrNull(key.kind == KeyKind::kInteger ? "integer" : "number",
                    {{"minimum", key.minimum}, {"maximum", key.maximum}});
    case KeyKind::kStrings:
      return OrNull("array", {{"items", text}});
    case KeyKind::kMap:
      return OrNull("object");
    case KeyKind::kStringMap:
      return OrNull("object", {{"additionalProperties", text}});
    case KeyKind::kResources:
      return ResourcesSchema();
    case KeyKind::kSection:
      return OrNull("object",
                    {{"properties", PropertiesOf(*key.fields)}, {"additionalProperties", false}});
    case KeyKind::kNamedSections:
      return OrNull("object", {{"additionalProperties",
                                SchemaOf({.kind = KeyKind::kSection, .fields = key.fields})}});
    case KeyKind::kAny:
      break;
  }
  return Value::Map();
}

void DescribeProviders(Value& section) {
  section.Set("properties", PropertiesOf(CommonProviderKeys()));
  for (const ProviderDescriptor& spec : RegisteredProviders()) {
    Value names = Value::List{spec.type};
    if (!spec.alias.empty()) names.Append(spec.alias);
    for (const Value& name : names.AsList()) {
      section.Edit("properties").Edit("type").Edit("enum").Append(name);
    }
    if (spec.keys.empty()) continue;
    Value rule;
    rule.Edit("if").Edit("properties").Edit("type").Set("enum", names);
    rule.Edit("if").Edit("required").Append("type");
    rule.Edit("then").Set("properties", PropertiesOf(spec.keys));
    for (const Key& key : spec.keys) {
      if (key.required) rule.Edit("then").Edit("required").Append(key.name);
    }
    section.Edit("allOf").Append(std::move(rule));
  }
}

}  // namespace

Value ClusterSchema() {
  Value properties = PropertiesOf(ClusterKeys());
  DescribeProviders(properties.Edit("provider"));
  return Value::Map{{"$schema", "http://json-schema.org/draft-07/schema#"},
                    {"title", "A cluster file for autoscaler"},
                    {"type", "object"},
                    {"properties", std::move(properties)},
                    {"additionalProperties", false}};
}

}  // namespace autoscaler::config
