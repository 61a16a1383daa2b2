#include "providers/sandbox/sandbox_provider.h"

#include <mutex>

#include "absl/time/clock.h"
#include "config/catalog_file.h"
#include "model/status_macros.h"
#include "providers/sandbox/connection.h"
#include "providers/sandbox/server.h"
#include "simulator/world/fields.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/json.h"
#include "support/own_executable.h"
#include "support/subprocess.h"

namespace autoscaler::sandbox {
namespace {

constexpr absl::Duration kDefaultBootTime = absl::Seconds(2);
constexpr absl::Duration kProcessPollInterval = absl::Milliseconds(20);

class SandboxProvider final : public Provider {
 public:
  SandboxProvider(std::filesystem::path dir, absl::Duration boot_time, std::string catalog)
      : dir_(std::move(dir)), boot_time_(boot_time), catalog_(std::move(catalog)) {}

  ProviderInfo Describe() const override {
    return {.name = "sandbox", .listing_interval = absl::Seconds(1)};
  }

  absl::StatusOr<std::vector<Instance>> List(absl::Time deadline) override {
    const absl::StatusOr<Connection> connection = Connect();
    // No sandbox is running, and its machines ended with it.
    if (absl::IsNotFound(connection.status())) return std::vector<Instance>();
    RETURN_IF_ERROR(connection.status());
    return connection->List(deadline);
  }

  absl::StatusOr<LaunchResult> Launch(const LaunchRequest& request, absl::Time deadline) override {
    const absl::StatusOr<world::Hardware> hardware =
        world::HardwareOf(request.node_type, boot_time_);
    if (!hardware.ok()) {
      return ProviderError(ErrorKind::kInvalidConfig, hardware.status().message());
    }
    const absl::StatusOr<Connection> connection = ConnectOrStart(deadline);
    if (!connection.ok()) {
      return ProviderError(ErrorKind::kTransient, connection.status().message());
    }
    return connection->Launch(request.tags, *hardware, request.count, deadline);
  }

  absl::Status Terminate(const std::vector<std::string>& instance_ids,
                         absl::Time deadline) override {
    const Value ids = Value::List(instance_ids.begin(), instance_ids.end());
    const absl::StatusOr<Value> outcome =
        Act("terminate", Value::Map{{"instance_ids", ids}}, deadline);
    if (absl::IsNotFound(outcome.status())) return absl::OkStatus();
    RETURN_IF_ERROR(outcome.status());
    while ((*outcome)["closed"].AsBool() && FindServer(dir_).ok() && SteadyNow() < deadline) {
      absl::SleepFor(kProcessPollInterval);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<TypeFacts> DescribeType(const NodeType& type, absl::Time /*deadline*/) override {
    if (!type.family && (catalog_.empty() || !type.node_config.Has("InstanceType")))
      return TypeFacts();
    if (catalog_.empty()) {
      return ProviderError(ErrorKind::kInvalidConfig,
                           "the sandbox has no instance types; name a table in provider.catalog");
    }
    const absl::StatusOr<catalog::Table> table = config::ReadCatalogFile(catalog_);
    if (table.ok()) return table->Describe(type);
    return ProviderError(ErrorKind::kInvalidConfig, table.status().message());
  }

  absl::Status SetTags(const std::string& instance_id, const Tags& tags,
                       absl::Time deadline) override {
    return Act("set-tags", Value::Map{{"instance_id", instance_id}, {"tags", ToValue(tags)}},
               deadline)
        .status();
  }

  absl::Status StopRay(const std::string& instance_id, absl::Time deadline) override {
    return Act("stop-ray", Value::Map{{"instance_id", instance_id}}, deadline).status();
  }

 private:
  absl::StatusOr<Connection> Connect() const {
    ASSIGN_OR_RETURN(const std::string address, FindServer(dir_));
    return Connection(address);
  }

  absl::StatusOr<Connection> ConnectOrStart(absl::Time deadline) {
    const std::scoped_lock lock(starting_);
    absl::StatusOr<Connection> connection = Connect();
    if (!absl::IsNotFound(connection.status())) return connection;
    const std::filesystem::path log = dir_ / "sandbox.log";
    RETURN_IF_ERROR(MakePrivateDirectory(dir_));
    RETURN_IF_ERROR(
        SpawnDetached({.argv = {OwnExecutable(), "sandbox", "serve", dir_}}, log).status());
    deadline = std::min(deadline, SteadyNow() + absl::Seconds(30));
    while (!(connection = Connect()).ok()) {
      if (SteadyNow() > deadline) {
        return absl::UnavailableError("the sandbox did not start; see " + log.string());
      }
      absl::SleepFor(kProcessPollInterval);
    }
    return connection;
  }

  absl::StatusOr<Value> Act(const std::string& name, const Value& arguments,
                            absl::Time deadline) const {
    ASSIGN_OR_RETURN(const Connection connection, Connect());
    return connection.Act(name, arguments, deadline);
  }

  const std::filesystem::path dir_;
  const absl::Duration boot_time_;
  const std::string catalog_;
  std::mutex starting_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Provider>> MakeProvider(const ProviderContext& context) {
  const auto boot_time = world::ReadSeconds(context.config["provider"], "boot_seconds");
  RETURN_IF_ERROR(WithContext(boot_time.status(), "provider"));
  return std::make_unique<SandboxProvider>(std::filesystem::absolute(context.state_dir),
                                           boot_time->value_or(kDefaultBootTime),
                                           context.config["provider"]["catalog"].AsString());
}

}  // namespace autoscaler::sandbox
