# Compiles several sources as one file, so that the templates they share are compiled once. This
# changes what is inlined, so it is only for code that is never timed.
cmake_policy(VERSION 3.20)

# The names that are declared at the start of a line, where clang-format puts those of a namespace.
function(declared_names text result)
  string(REGEX REPLACE "\\[\\[[a-z_:]+\\]\\] |alignas\\([A-Za-z0-9]+\\) " "" text "${text}")
  string(REGEX REPLACE "[][;]" "(" text "${text}")  # Lists give these three a meaning.
  string(REGEX MATCHALL "\n[A-Za-z][^\n({=]*[({=]" names "${text}")
  list(FILTER names EXCLUDE REGEX "^\n(namespace|template|static_assert|[A-Z_]+\\()")
  list(TRANSFORM names REPLACE "( final)?( : .*| ?[({=])$" "")
  list(TRANSFORM names REPLACE "^.*[ &*\n]" "")
  list(FILTER names INCLUDE REGEX "^[A-Za-z0-9_]+$")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

# Gives groups of at most `most` sources, each as "a.cpp|b.cpp". Names in unnamed namespaces could
# clash, so a source stays alone if a public header or one in `folders` has one of its names, and two
# sources that share one stay apart.
function(group_sources sources most folders result)
  list(APPEND folders ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/include)
  list(TRANSFORM folders APPEND /*.hpp)
  file(GLOB_RECURSE headers ${folders})
  foreach(header IN LISTS headers)
    file(READ ${header} text)
    declared_names("${text}" names)
    list(APPEND header_names ${names})
  endforeach()

  list(LENGTH sources count)
  set(found "")
  foreach(source IN LISTS sources)
    file(READ ${source} text)
    string(REGEX MATCH "\nnamespace {\n.*\n}  // namespace\n" unnamed "${text}")
    declared_names("${unnamed}" names)
    list(JOIN names "|" any_name)
    set(clash ";(${any_name});")
    if(text MATCHES "\nint main\\(" OR (names AND ";${header_names};" MATCHES "${clash}"))
      list(APPEND found ${source})
      continue()
    endif()
    foreach(group RANGE ${count})
      list(LENGTH sources_${group} size)
      if(size LESS most AND NOT (names AND ";${names_${group}};" MATCHES "${clash}"))
        list(APPEND sources_${group} ${source})
        list(APPEND names_${group} ${names})
        break()
      endif()
    endforeach()
  endforeach()
  foreach(group RANGE ${count})
    list(JOIN sources_${group} "|" members)
    list(APPEND found ${members})
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Further arguments name other folders whose headers the sources include.
function(join_these target sources most)
  set(folders ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  group_sources("${sources}" ${most} "${folders}" groups)
  list(FILTER groups INCLUDE REGEX "[|]")
  foreach(group IN LISTS groups)
    string(REPLACE "|" ";" members "${group}")
    list(GET members 0 first)
    cmake_path(GET first STEM name)
    string(SHA1 hash "${first}")
    string(SUBSTRING ${hash} 0 4 hash)
    set_source_files_properties(${members} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${name}_${hash})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes an included source for a header, where a member of a private type would be a fault.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

function(join_sources target most)
  get_target_property(sources ${target} SOURCES)
  join_these(${target} "${sources}" ${most} ${ARGN})
endfunction()

# Joins those of the target's sources that match these patterns, and are never timed.
function(join_untimed target)
  file(GLOB sources ${ARGN})
  join_these(${target} "${sources}" 20 ${PROJECT_SOURCE_DIR}/trial)
endfunction()

# Run as a script, it prints the groups.
if(CMAKE_SCRIPT_MODE_FILE)
  group_sources("${SOURCES}" ${MOST} "${FOLDERS}" groups)
  message("${groups}")
endif()
