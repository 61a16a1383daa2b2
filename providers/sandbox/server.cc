#include "providers/sandbox/server.h"

#include <grpcpp/impl/service_type.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <unistd.h>

#include "model/status_macros.h"
#include "providers/sandbox/control_service.h"
#include "providers/sandbox/ray_services.h"
#include "support/clock.h"
#include "support/file_lock.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::sandbox {
namespace {

constexpr char kLockFile[] = "sandbox.lock";
constexpr char kAddressFile[] = "sandbox.json";

}  // namespace

absl::Status Serve(const std::filesystem::path& dir, int port,
                   const std::function<void(const std::string& address)>& on_ready) {
  RETURN_IF_ERROR(MakePrivateDirectory(dir));
  ASSIGN_OR_RETURN(const FileLock lock, FileLock::TryAcquire(dir / kLockFile));

  SharedWorld shared;
  std::vector<std::unique_ptr<grpc::Service>> services = MakeRayServices(shared);
  services.push_back(MakeControlService(shared));
  grpc::ServerBuilder builder;
  builder.AddListeningPort(absl::StrCat(kSandboxHost, ":", port), grpc::InsecureServerCredentials(),
                           &port);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(-1);
  for (const auto& service : services) builder.RegisterService(service.get());
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) return absl::UnavailableError("cannot listen on that loopback port");

  const std::string address = shared.Visit([&](World& world) {
    world.port = port;
    return world.Address();
  });
  const Value record = Value::Map{{"version", 1}, {"pid", getpid()}, {"address", address}};
  RETURN_IF_ERROR(WriteFileAtomically(dir / kAddressFile, ToJson(record), Durability::kCached));
  on_ready(address);

  std::error_code error;
  while (!shared.Visit([](const World& world) { return world.closed; }) &&
         std::filesystem::exists(dir / kAddressFile, error)) {
    absl::SleepFor(absl::Milliseconds(100));
  }
  server->Shutdown(ToGrpcDeadline(SteadyNow() + absl::Seconds(1)));
  return absl::OkStatus();
}

absl::StatusOr<std::string> FindServer(const std::filesystem::path& dir) {
  const absl::Status none = absl::NotFoundError("its sandbox is not running");
  const std::optional<pid_t> holder = FileLock::Holder(dir / kLockFile);
  if (!holder) return none;
  ASSIGN_OR_RETURN(const std::string text, ReadFile(dir / kAddressFile));
  ASSIGN_OR_RETURN(const Value record, ParseJson(text));
  // A sandbox that is just starting has not yet replaced its predecessor's address file.
  if (*holder != 0 && record["pid"].AsInt() != *holder) return none;
  return record["address"].AsString();
}

}  // namespace autoscaler::sandbox
