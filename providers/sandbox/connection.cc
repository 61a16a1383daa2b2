#include "providers/sandbox/connection.h"

#include <grpcpp/create_channel.h>

#include "model/status_macros.h"
#include "proto/sandbox/sandbox.grpc.pb.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/wire_fields.h"

namespace autoscaler::sandbox {
namespace {

using Stub = wire::Control::Stub;

template <typename Question, typename Answer>
absl::StatusOr<Answer> Call(const std::shared_ptr<grpc::Channel>& channel,
                            grpc::Status (Stub::*method)(grpc::ClientContext*, const Question&,
                                                         Answer*),
                            const Question& question, absl::Time deadline) {
  grpc::ClientContext context;
  context.set_deadline(ToGrpcDeadline(deadline));
  Stub stub(channel);
  Answer answer;
  const grpc::Status status = (stub.*method)(&context, question, &answer);
  switch (status.error_code()) {
    case grpc::StatusCode::OK:
      return answer;
    case grpc::StatusCode::RESOURCE_EXHAUSTED:
      return ProviderError(ErrorKind::kNoCapacity, status.error_message());
    case grpc::StatusCode::UNAVAILABLE:
    case grpc::StatusCode::DEADLINE_EXCEEDED:
      return absl::UnavailableError("the sandbox does not answer");
    default:
      return absl::Status(static_cast<absl::StatusCode>(status.error_code()),
                          status.error_message());
  }
}

bool DecodeMachine(const std::string& machine, Instance& instance) {
  bool is_whole = true;
  const auto decode = [&](const WireField& field) {
    if (field.tag == BytesTag(wire::Machine::kIdFieldNumber)) {
      instance.id = std::string(field.bytes);
    } else if (field.tag == VarintTag(wire::Machine::kRunningFieldNumber)) {
      instance.running = field.varint != 0;
    } else if (field.tag == BytesTag(wire::Machine::kTagsFieldNumber)) {
      WireMapEntry tag;
      is_whole &= tag.Read(field.bytes);
      instance.tags.emplace(tag.key, tag.text);
    } else if (field.tag == BytesTag(wire::Machine::kHostsFieldNumber)) {
      wire::Host host;
      is_whole &= host.ParseFromArray(field.bytes.data(), static_cast<int>(field.bytes.size()));
      instance.hosts.push_back({host.id(), host.ip(), host.ip()});
    }
  };
  return ForEachField(machine, decode) && is_whole;
}

absl::StatusOr<std::vector<Instance>> DecodeMachines(const wire::Machines& reply) {
  std::vector<Instance> instances;
  instances.reserve(reply.machines_size());
  for (const std::string& machine : reply.machines()) {
    if (!DecodeMachine(machine, instances.emplace_back())) {
      return absl::DataLossError("the sandbox gave a malformed machine");
    }
  }
  return instances;
}

void EncodeAmounts(const Resources& resources, google::protobuf::Map<std::string, double>& out) {
  for (const auto& [name, amount] : resources) out[name.text()] = amount.ToDouble();
}

}  // namespace

Connection::Connection(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  channel_ = grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

absl::StatusOr<std::vector<Instance>> Connection::List(absl::Time deadline) const {
  ASSIGN_OR_RETURN(const wire::Machines reply, Call(channel_, &Stub::List, {}, deadline));
  return DecodeMachines(reply);
}

absl::StatusOr<LaunchResult> Connection::Launch(const Tags& tags, const world::Hardware& hardware,
                                                int64_t count, absl::Time deadline) const {
  wire::LaunchRequest request;
  request.set_count(count);
  request.mutable_tags()->insert(tags.begin(), tags.end());
  EncodeAmounts(hardware.resources, *request.mutable_resources());
  EncodeAmounts(hardware.first_host_resources, *request.mutable_first_host_resources());
  request.mutable_labels()->insert(hardware.labels.begin(), hardware.labels.end());
  request.set_hosts(hardware.hosts);
  request.set_boot_seconds(absl::ToDoubleSeconds(hardware.boot_time));
  ASSIGN_OR_RETURN(const wire::Machines reply, Call(channel_, &Stub::Launch, request, deadline));
  LaunchResult result;
  ASSIGN_OR_RETURN(result.instances, DecodeMachines(reply));
  if (!reply.shortfall().empty()) {
    result.shortfall = ProviderError(ErrorKind::kNoCapacity, reply.shortfall());
  }
  return result;
}

absl::StatusOr<Value> Connection::Act(const std::string& name, const Value& arguments,
                                      absl::Time deadline) const {
  wire::Action action;
  action.set_name(name);
  action.set_arguments_json(ToJson(arguments));
  ASSIGN_OR_RETURN(const wire::Outcome outcome, Call(channel_, &Stub::Act, action, deadline));
  return ParseJson(outcome.json());
}

}  // namespace autoscaler::sandbox
