#include "daemon/web/http_message.h"
#include "daemon/web/listen_address.h"
#include "tests/fuzz/fuzzing.h"

void autoscaler::Fuzz(absl::string_view text) {
  bool has_ended = false;
  for (size_t size = 1; size <= text.size(); ++size) {
    has_ended = has_ended || daemon::HasWholeHead(text.substr(0, size), /*fresh=*/1);
  }
  Require(has_ended == daemon::HasWholeHead(text, text.size()),
          "a head ends whether it comes at once or byte by byte");
  if (const auto head = daemon::ParseRequestHead(text)) daemon::IsOwnHost(head->host, "0.0.0.0");
}
