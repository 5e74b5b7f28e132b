# Runs during cmake --install, so it sees the headers as they are then.
cmake_policy(VERSION 3.25)

# Installs each header under `root` whose first line says "Public", and all that those include.
function(scull_install_public_headers root destination)
  file(GLOB_RECURSE headers RELATIVE ${root} ${root}/paddle/*.h)
  set(pending)
  foreach(header IN LISTS headers)
    file(STRINGS ${root}/${header} first_line LIMIT_COUNT 1)
    if(first_line MATCHES "Public[.:]")
      list(APPEND pending ${header})
    endif()
  endforeach()

  if(NOT IS_ABSOLUTE ${destination})
    set(destination ${CMAKE_INSTALL_PREFIX}/${destination})
  endif()
  while(pending)
    list(POP_FRONT pending header)
    if(NOT header IN_LIST headers)  # installed already, or generated
      continue()
    endif()
    list(REMOVE_ITEM headers ${header})
    cmake_path(GET header PARENT_PATH folder)
    file(INSTALL ${root}/${header} DESTINATION ${destination}/${folder})

    file(STRINGS ${root}/${header} includes REGEX "^#include \"")
    list(TRANSFORM includes REPLACE "^#include \"([^\"]+)\".*" "\\1")
    list(APPEND pending ${includes})
  endwhile()
  return(PROPAGATE CMAKE_INSTALL_MANIFEST_FILES)
endfunction()
