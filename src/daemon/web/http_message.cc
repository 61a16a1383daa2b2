#include "daemon/web/http_message.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace autoscaler::daemon {
namespace {

absl::string_view ReasonPhrase(int code) {
  switch (code) {
    case 200:
      return "OK";
    case 400:
      return "Bad Request";
    case 403:
      return "Forbidden";
    case 404:
      return "Not Found";
    case 405:
      return "Method Not Allowed";
    case 503:
      return "Service Unavailable";
    default:
      return "Error";
  }
}

// A page of many nodes takes the browser a while, and its reader too.
std::string RefreshHeader(const HttpReply& reply) {
  constexpr size_t kBytesPerSecond = 20'000;
  if (!reply.content_type.starts_with("text/html")) return "";
  return absl::StrCat("\r\nRefresh: ",
                      std::clamp<size_t>(reply.body.size() / kBytesPerSecond, 5, 60));
}

}  // namespace

bool HasWholeHead(absl::string_view bytes, size_t fresh) {
  bytes.remove_prefix(bytes.size() - std::min(bytes.size(), fresh + 2));
  return absl::StrContains(bytes, "\n\r\n") || absl::StrContains(bytes, "\n\n");
}

std::optional<RequestHead> ParseRequestHead(absl::string_view bytes) {
  if (!HasWholeHead(bytes, bytes.size())) return std::nullopt;
  std::optional<RequestHead> head;
  for (absl::string_view line : absl::StrSplit(bytes, '\n')) {
    absl::ConsumeSuffix(&line, "\r");
    if (!head) {
      const std::vector<absl::string_view> words = absl::StrSplit(line, ' ');
      if (words.size() != 3 || !absl::StartsWith(words[2], "HTTP/1.")) return std::nullopt;
      head = {std::string(words[0]), std::string(words[1].substr(0, words[1].find('?')))};
    } else if (line.empty()) {
      break;
    } else if (constexpr absl::string_view kHost = "host:";
               absl::StartsWithIgnoreCase(line, kHost)) {
      head->host = std::string(absl::StripAsciiWhitespace(line.substr(kHost.size())));
    }
  }
  return head;
}

std::string FormatReply(const HttpReply& reply, bool with_body) {
  return absl::StrCat(
      "HTTP/1.1 ", reply.code, " ", ReasonPhrase(reply.code),
      "\r\nContent-Type: ", reply.content_type, "\r\nContent-Length: ", reply.body.size(),
      RefreshHeader(reply),
      "\r\nContent-Security-Policy: default-src 'none'; style-src 'unsafe-inline'; "
      "frame-ancestors 'none'"
      "\r\nX-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n",
      with_body ? absl::string_view(reply.body) : "");
}

}  // namespace autoscaler::daemon
