# CMAKE_BUILD_TYPE=Dev, which scripts/dev uses: nothing is optimised, the common headers are compiled
# once, and a translation unit holds only a few files.
if(CMAKE_BUILD_TYPE STREQUAL "Dev")
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 4)
  # As GoogleTest's targets have them, or the tests could not use the precompiled headers.
  add_compile_options(-pthread -DGTEST_HAS_PTHREAD=1)
  add_link_options(-fuse-ld=lld)
  file(CONFIGURE OUTPUT headers.cc CONTENT "")
  add_library(autoscaler_headers OBJECT ${PROJECT_BINARY_DIR}/headers.cc)
  target_precompile_headers(autoscaler_headers PRIVATE
    <algorithm> <filesystem> <functional> <future> <iostream> <map> <ranges> <set> <thread> <variant>
    <absl/container/flat_hash_map.h> <absl/status/statusor.h> <absl/strings/str_format.h>
    <absl/strings/str_join.h> <absl/strings/str_split.h> <absl/time/clock.h> <gmock/gmock.h>)
endif()
