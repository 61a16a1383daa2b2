set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_DEV "-DNDEBUG")

# With CMAKE_UNITY_BUILD, a target is one translation unit: its headers are parsed once.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Designated initializers leave out fields on purpose. GCC 12 raises false alarms of the other two
# kinds inside std::string and std::variant.
set(AUTOSCALER_WARNINGS -Wall -Wextra -Wshadow -Wno-missing-field-initializers
    "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")

if(AUTOSCALER_SANITIZE)
  add_compile_options(-fsanitize=${AUTOSCALER_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${AUTOSCALER_SANITIZE})
endif()
