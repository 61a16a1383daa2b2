# Adds every folder of PARENT that has a CMakeLists.txt.
function(autoscaler_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Gives a target the project's warnings and include paths.
function(autoscaler_configure_target target)
  target_compile_options(${target} PRIVATE ${AUTOSCALER_WARNINGS})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
  if(TARGET autoscaler_headers)
    target_precompile_headers(${target} REUSE_FROM autoscaler_headers)
  endif()
endfunction()

# autoscaler_library(NAME DEPENDENCY...): the sources of this folder and those below it, apart
# from a main.cc, as the static library autoscaler_NAME.
function(autoscaler_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(autoscaler_${name} STATIC ${sources})
  target_link_libraries(autoscaler_${name} PUBLIC ${ARGN})
  autoscaler_configure_target(autoscaler_${name})
endfunction()

# autoscaler_proto(NAME FILE...): messages and gRPC stubs of files under proto/, as the library
# autoscaler_NAME. They are included as "proto/PATH.pb.h".
function(autoscaler_proto name)
  set(out ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${out})
  set(sources)
  foreach(file IN LISTS ARGN)
    string(REGEX REPLACE "\\.proto$" "" stem ${out}/proto/${file})
    add_custom_command(
      OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
      COMMAND protobuf::protoc --proto_path=${PROJECT_SOURCE_DIR} --cpp_out=${out}
              --grpc_out=${out} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN}
              ${PROJECT_SOURCE_DIR}/proto/${file}
      DEPENDS ${PROJECT_SOURCE_DIR}/proto/${file})
    list(APPEND sources ${stem}.pb.cc ${stem}.grpc.pb.cc)
  endforeach()
  add_library(autoscaler_${name} STATIC ${sources})
  # Generated files reuse the names of their statics.
  set_target_properties(autoscaler_${name} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(autoscaler_${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
  target_link_libraries(autoscaler_${name} PUBLIC protobuf::libprotobuf PkgConfig::GRPC)
endfunction()
