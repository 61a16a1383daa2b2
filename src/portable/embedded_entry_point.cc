#include "portable/embedded_entry_point.h"

#include <cstddef>

asm(".pushsection .rodata\n"
    ".globl kEntryPointBegin, kEntryPointEnd\n"
    "kEntryPointBegin: .incbin \"" AUTOSCALER_ENTRY_POINT_FILE
    "\"\n"
    "kEntryPointEnd:\n"
    ".popsection");

extern "C" const char kEntryPointBegin[];
extern "C" const char kEntryPointEnd[];

namespace autoscaler::portable {

absl::string_view EmbeddedEntryPoint() {
  return {kEntryPointBegin, static_cast<size_t>(kEntryPointEnd - kEntryPointBegin)};
}

}  // namespace autoscaler::portable
