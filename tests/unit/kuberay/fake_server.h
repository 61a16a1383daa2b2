#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "autoscaler/value.h"
#include "providers/kuberay/api.h"

namespace autoscaler::kuberay {

// An API server for the faults that a real one does not produce on request. It holds the
// RayCluster "demo", whose groups are "a" and "b", and serves two Pods a page.
class FakeServer {
 public:
  // Answers a request in the server's place, or passes it to `serve`.
  using Interceptor =
      std::function<absl::StatusOr<http::Response>(const std::function<http::Response()>& serve)>;

  FakeServer();

  Api MakeApi();

  // Sets what a JSON pointer into the RayCluster names, as another client would.
  void Edit(const std::string& pointer, const Value& value);
  const Value& Group(absl::string_view name) const;
  // A running worker, unless the caller changes it.
  Value& AddPod(const std::string& name, const std::string& group);

  Value cluster;
  std::map<std::string, Value> pods;
  // Each is used up by one request of its kind.
  std::deque<Interceptor> on_patch;
  std::deque<Interceptor> on_list;
  int patches_applied = 0;
  bool is_deleted = false;

 private:
  http::Response Page(const std::string& url) const;
  http::Response Delete(const Value& options);
  http::Response Patch(const Value& operations);
};

}  // namespace autoscaler::kuberay
