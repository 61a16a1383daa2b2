#include "tests/unit/kuberay/fake_server.h"

#include <algorithm>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "support/json.h"

namespace autoscaler::kuberay {
namespace {

void SetAt(Value& tree, std::span<const std::string> path, const Value& value) {
  if (path.empty()) {
    tree = value;
  } else if (tree.IsList()) {
    Value::List list = tree.AsList();
    SetAt(list.at(std::stoul(path[0])), path.subspan(1), value);
    tree = list;
  } else {
    SetAt(tree.Edit(absl::StrReplaceAll(path[0], {{"~1", "/"}})), path.subspan(1), value);
  }
}

Value With(Value tree, const std::string& pointer, const Value& value) {
  const std::vector<std::string> path = absl::StrSplit(pointer.substr(1), '/');
  SetAt(tree, path, value);
  return tree;
}

Value AsNextVersion(const Value& before, Value after) {
  const Value& metadata = before["metadata"];
  after.Edit("metadata").Set("resourceVersion", metadata["resourceVersion"].AsString() + "0");
  if (after["spec"] != before["spec"]) {
    after.Edit("metadata").Set("generation", metadata["generation"].AsInt() + 1);
  }
  return after;
}

}  // namespace

FakeServer::FakeServer()
    : cluster(ParseJson(R"({"kind": "RayCluster",
        "metadata": {"name": "demo", "uid": "u", "generation": 1, "resourceVersion": "1"},
        "spec": {"workerGroupSpecs": [{"groupName": "a", "replicas": 0, "maxReplicas": 10},
                                      {"groupName": "b", "replicas": 0, "maxReplicas": 10}]}})")
                  .value()) {}

Api FakeServer::MakeApi() {
  const auto transport = [this](const http::Request& request,
                                absl::Time) -> absl::StatusOr<http::Response> {
    if (request.method == "DELETE") return Delete(*ParseJson(request.body));
    const bool patch = request.method == "PATCH";
    if (!patch && !absl::StrContains(request.url, "/pods?")) {
      return http::Response{.status = 200, .body = ToJson(cluster)};
    }
    const auto serve = [&] { return patch ? Patch(*ParseJson(request.body)) : Page(request.url); };
    std::deque<Interceptor>& queue = patch ? on_patch : on_list;
    if (queue.empty()) return serve();
    const Interceptor interceptor = queue.front();
    queue.pop_front();
    return interceptor(serve);
  };
  return {transport, {.name = "demo", .kube_namespace = "default"}};
}

void FakeServer::Edit(const std::string& pointer, const Value& value) {
  cluster = AsNextVersion(cluster, With(cluster, pointer, value));
}

const Value& FakeServer::Group(absl::string_view name) const {
  return *std::ranges::find_if(cluster["spec"]["workerGroupSpecs"].AsList(),
                               [&](const Value& group) { return group["groupName"] == name; });
}

Value& FakeServer::AddPod(const std::string& name, const std::string& group) {
  const Value labels = Value::Map{{"ray.io/node-type", group == "headgroup" ? "head" : "worker"},
                                  {"ray.io/group", group}};
  return pods[name] =
             Value::Map{{"metadata", Value::Map{{"name", name}, {"labels", labels}}},
                        {"status", Value::Map{{"phase", "Running"}, {"podIP", "10.0.0.1"}}}};
}

http::Response FakeServer::Page(const std::string& url) const {
  const std::pair<std::string, std::string> parts = absl::StrSplit(url, "&continue=");
  Value page = Value::Map{{"kind", "PodList"}};
  for (auto pod = pods.lower_bound(parts.second); pod != pods.end(); ++pod) {
    if (page["items"].AsList().size() == 2) {
      page.Edit("metadata").Set("continue", pod->first);
      break;
    }
    page.Edit("items").Append(pod->second);
  }
  return {.status = 200, .body = ToJson(page)};
}

http::Response FakeServer::Delete(const Value& options) {
  for (const auto& [key, value] : options["preconditions"].AsMap()) {
    if (cluster["metadata"][key] != value) return {.status = 409};
  }
  is_deleted = is_deleted || !options.Has("dryRun");
  return {.status = 200};
}

http::Response FakeServer::Patch(const Value& operations) {
  Value patched = cluster;
  for (const Value& operation : operations.AsList()) {
    Value next = With(patched, operation["path"].AsString(), operation["value"]);
    if (operation["op"] == "test" && next != patched) return {.status = 422};
    patched = std::move(next);
  }
  if (patched["metadata"]["resourceVersion"] != cluster["metadata"]["resourceVersion"]) {
    return {.status = 409};
  }
  cluster = AsNextVersion(cluster, patched);
  ++patches_applied;
  return {.status = 200, .body = ToJson(cluster)};
}

}  // namespace autoscaler::kuberay
