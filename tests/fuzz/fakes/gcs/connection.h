#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "gcs/credentials.h"
#include "gcs/wire_names.h"
#include "model/status_macros.h"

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
  absl::Status CallInto(Answer& answer, Method<S, R, C, Question, Answer> /*method*/,
                        const Question& /*question*/, absl::Time /*deadline*/) {
    const bool is_read = replies->remaining_bytes() > 0 &&
                         answer.ParseFromString(replies->ConsumeRandomLengthString());
    return is_read ? absl::OkStatus() : absl::UnavailableError("no reply");
  }

  template <typename S, typename R, typename C, typename Question, typename Answer>
  absl::StatusOr<Answer> Call(Method<S, R, C, Question, Answer> method, const Question& question,
                              absl::Time deadline) {
    Answer answer;
    RETURN_IF_ERROR(CallInto(answer, method, question, deadline));
    return answer;
  }

  template <typename S, typename R, typename C, typename Question, typename Answer>
  absl::StatusOr<Answer> Call(const Process& /*process*/, Method<S, R, C, Question, Answer> method,
                              const Question& question, absl::Time deadline) {
    return Call(method, question, deadline);
  }

  absl::StatusOr<std::string> TokenInUse(absl::Time /*deadline*/) { return ""; }
};

}  // namespace autoscaler::gcs
