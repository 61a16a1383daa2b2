#include "store/request_file.h"

#include <unistd.h>

#include <cerrno>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "model/typed_amount.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::store {
namespace {

constexpr int kRequestFormat = 1;

}  // namespace

Value RequestToValue(const OperatorRequest& request) {
  Value::List bundles;
  for (const Request& entry : request.bundles) {
    bundles.emplace_back(
        Value::Map{{"resources", ToValue(entry.shape.resources)}, {"count", entry.count}});
  }
  Value expiry;
  if (request.expires_at) {
    expiry = static_cast<double>(absl::ToUnixMillis(ToWall(*request.expires_at))) / 1000;
  }
  return Value::Map{{"bundles", std::move(bundles)}, {"expires_at", std::move(expiry)}};
}

absl::StatusOr<Shape> BundleFromValue(const Value& resources) {
  Shape shape;
  for (const auto& [name, units] : resources.AsMap()) {
    ASSIGN_OR_RETURN(const Amount amount, ReadAmount(name, units));
    shape.resources.Set(name, amount);
  }
  return shape;
}

absl::Status SaveRequest(const std::filesystem::path& path, const OperatorRequest& request) {
  if (request.bundles.empty()) {
    return unlink(path.c_str()) == 0 || errno == ENOENT ? absl::OkStatus()
                                                        : FileError("remove", path);
  }
  Value file = RequestToValue(request);
  file.Set("version", kRequestFormat);
  RETURN_IF_ERROR(MakePrivateDirectory(path.parent_path()));
  return WriteFileAtomically(path, ToJson(file));
}

absl::StatusOr<OperatorRequest> LoadRequest(const std::filesystem::path& path) {
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (absl::IsNotFound(text.status())) return OperatorRequest();
  RETURN_IF_ERROR(text.status());
  absl::Status damaged = absl::DataLossError(absl::StrCat(
      path.string(), " is damaged or from a later release; make the request again, or --clear it"));
  const Value file = ParseJson(*text).value_or(Value());
  const Value& expiry = file["expires_at"];
  if (file["version"].AsInt() != kRequestFormat || !file["bundles"].IsList() ||
      !(expiry.IsNull() || expiry.IsNumber())) {
    return damaged;
  }
  OperatorRequest request;
  if (expiry.IsNumber())
    request.expires_at = FromWall(absl::UnixEpoch() + absl::Seconds(expiry.AsDouble()));
  for (const Value& entry : file["bundles"].AsList()) {
    const absl::StatusOr<Shape> shape = BundleFromValue(entry["resources"]);
    if (!shape.ok() || shape->resources.empty() || entry["count"].AsInt() <= 0) return damaged;
    request.bundles.push_back({.shape = *shape, .count = entry["count"].AsInt()});
  }
  return request;
}

}  // namespace autoscaler::store
