#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "gcs/credentials.h"
#include "gcs/wire_names.h"
#include "model/status_macros.h"
#include "support/wire_fields.h"

// Takes the place of src/gcs/connection.h. Nothing is sent: each reply is the input's next piece.
namespace autoscaler::gcs {

inline FuzzedDataProvider* replies = nullptr;

struct Process {
  std::string id;
};

class Connection {
 public:
  Connection(const std::string& /*address*/,
             const std::shared_ptr<grpc::ChannelCredentials>& /*credentials*/) {}

  template <typename Stub, typename Result, typename Context, typename Question, typename Answer>
  using Method = Result (Stub::*)(Context*, const Question&, Answer*);

  Process Reach(absl::string_view /*kind*/, const std::string& /*host*/, int /*port*/,
                std::string id) const {
    return {std::move(id)};
  }

  template <typename S, typename R, typename C, typename Question, typename Answer>
  absl::StatusOr<Answer> Call(Method<S, R, C, Question, Answer> /*method*/,
                              const Question& /*question*/, absl::Time /*deadline*/) {
    Answer answer;
    const bool is_read = replies->remaining_bytes() > 0 &&
                         answer.ParseFromString(replies->ConsumeRandomLengthString());
    if (!is_read) return absl::UnavailableError("no reply");
    return answer;
  }

  absl::Status CallForEach(const std::string& /*method*/, const auto& /*question*/, int number,
                           const auto& visit, absl::Time /*deadline*/) {
    absl::Status status;
    const bool is_read =
        ForEachField(replies->ConsumeRandomLengthString(), [&](const WireField& field) {
          if (status.ok() && field.tag == BytesTag(number))
            status = visit(std::string(field.bytes));
        });
    return is_read ? status : absl::UnavailableError("no reply");
  }

  template <typename S, typename R, typename C, typename Question, typename Answer>
  absl::StatusOr<Answer> Call(const Process& /*process*/, Method<S, R, C, Question, Answer> method,
                              const Question& question, absl::Time deadline) {
    return Call(method, question, deadline);
  }

  absl::StatusOr<std::string> TokenInUse(absl::Time /*deadline*/) { return ""; }
};

}  // namespace autoscaler::gcs
