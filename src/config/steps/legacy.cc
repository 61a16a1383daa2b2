#include "config/steps/legacy.h"

#include <string>
#include <utility>

#include "config/provider_descriptor.h"
#include "config/steps/node_types.h"
#include "config/steps/shape.h"
#include "config/tables/defaults.h"
#include "config/tables/keys.h"

namespace autoscaler::config {
namespace {

// Ray 1's names for the two implicit node types, which are in the tags of machines it launched.
constexpr char kLegacyHeadType[] = "ray-legacy-head-node-type";
constexpr char kLegacyWorkerType[] = "ray-legacy-worker-node-type";
constexpr int kAggressiveSpeed = 99'999;

// `head_node` or `worker_nodes` as a node type.
Value TypeFromSection(const Value& config, const std::string& section, Problems& problems) {
  Value node_config = config[section];
  const Value resources = CheckShape(node_config["resources"], {.kind = KeyKind::kResources},
                                     {section, "resources"}, problems)
                              .value_or(Value::Map());
  node_config.Erase("resources");
  return Value::Map{{"node_config", node_config.IsMap() ? node_config : Value::Map()},
                    {"resources", resources}};
}

void PutSectionsUnderTypes(Value& config, const Value& defaults, Problems& problems) {
  const Value head = TypeFromSection(config, "head_node", problems);
  const Value worker = TypeFromSection(config, "worker_nodes", problems);
  const std::string head_type =
      config["head_node_type"].AsString(defaults["head_node_type"].AsString());
  EditNodeTypes(config, [&](const std::string& name, Value& type) {
    for (const auto& [key, base] : (name == head_type ? head : worker).AsMap()) {
      if (!base.AsMap().empty()) type.Set(key, OverBase(type[key], base));
    }
  });
  for (const char* section : {"head_node", "worker_nodes"}) {
    if (config[section].AsMap().empty()) continue;
    problems.Warn({section}, "is a legacy key, used as the base under node_config",
                  "`autoscaler migrate` prints the modern form");
  }
  if (config["min_workers"].AsInt() > 0) {
    problems.Warn({"min_workers"}, "has no effect beside available_node_types",
                  "Set min_workers on a node type");
  }
}

void MakeTypesFromSections(Value& config, const Value& defaults, Problems& problems) {
  const Value::Map& stock = defaults[kNodeTypes].AsMap();
  const auto make = [&](const std::string& section, const Value& fallback) {
    Value type = TypeFromSection(config, section, problems);
    if (config[section].AsMap().empty()) {
      for (const char* key : {"node_config", "resources"}) {
        if (fallback.Has(key)) type.Set(key, fallback[key]);
      }
    }
    return type;
  };
  Value head = make("head_node", stock.front().second);
  Value worker = make("worker_nodes", stock.back().second);
  worker.Set("min_workers", config["min_workers"].AsInt());
  problems.NoteMove(TypePath(kLegacyWorkerType, "min_workers"), {"min_workers"});
  const char* first = config.Has("head_node")      ? "head_node"
                      : config.Has("worker_nodes") ? "worker_nodes"
                                                   : "min_workers";
  problems.Warn({first}, "is a legacy key: the file is read as one head type and one worker type",
                "`autoscaler migrate` prints the modern form");
  config.Set("head_node_type", kLegacyHeadType);
  config.Set(kNodeTypes, Value::Map{{kLegacyHeadType, std::move(head)},
                                    {kLegacyWorkerType, std::move(worker)}});
}

void RewriteScalingMode(Value& config, Problems& problems) {
  if (!config.Has("autoscaling_mode")) return;
  if (config["autoscaling_mode"].AsString() == "aggressive" && !config.Has("upscaling_speed")) {
    config.Set("upscaling_speed", kAggressiveSpeed);
    problems.Warn({"autoscaling_mode"}, "is a legacy key", "Write upscaling_speed: 99999 instead");
  } else {
    problems.Warn({"autoscaling_mode"}, "has no effect",
                  "Remove it: upscaling_speed sets the pace");
  }
}

}  // namespace

void RewriteLegacyKeys(Value& config, const Value& defaults, Problems& problems) {
  const bool lists_hosts = !config.Has(kNodeTypes) && ProviderOf(config).add_node_types != nullptr;
  if (lists_hosts) {
    for (const char* section : {"head_node", "worker_nodes"}) {
      if (config[section].AsMap().empty()) continue;
      problems.Warn({section}, "has no effect on hosts that exist already", "Remove it");
    }
  } else if (config.Has(kNodeTypes)) {
    PutSectionsUnderTypes(config, defaults, problems);
  } else if (config.Has("head_node") || config.Has("worker_nodes") ||
             config["min_workers"].AsInt() > 0) {
    MakeTypesFromSections(config, defaults, problems);
  }
  RewriteScalingMode(config, problems);
  for (const Key& key : ClusterKeys()) {
    if (key.origin == KeyOrigin::kLegacy && !(lists_hosts && key.name == "min_workers")) {
      config.Erase(key.name);
    }
  }
}

}  // namespace autoscaler::config
