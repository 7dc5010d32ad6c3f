cmake_minimum_required(VERSION 4.4)
project(teams LANGUAGES CXX)

if(NOT TARGET hiergraph::hiergraph)
  find_package(hiergraph 0.1 REQUIRED)
endif()
add_executable(teams teams.cpp)
target_link_libraries(teams PRIVATE hiergraph::hiergraph)
