#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

// As much of HTTP/1.1 as a read-only server needs that closes each connection after one reply.
namespace autoscaler::daemon {

// Browsers send the cookies of every other server on localhost too.
inline constexpr size_t kLongestHead = 64 << 10;

struct RequestHead {
  std::string method;
  // Without the query.
  std::string path;
  std::string host;
};

struct HttpReply {
  int code = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
};

// Whether the empty line that ends a head ends within the last `fresh` bytes.
bool HasWholeHead(absl::string_view bytes, size_t fresh);

// Unset if `bytes` do not start with a whole head.
std::optional<RequestHead> ParseRequestHead(absl::string_view bytes);

// With the headers that keep a browser from running, framing or caching it.
std::string FormatReply(const HttpReply& reply, bool with_body);

}  // namespace autoscaler::daemon
