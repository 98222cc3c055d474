add_executable(train_text train_text.c)
target_link_libraries(train_text PRIVATE stitchjit::stitchjit m)
target_compile_options(train_text PRIVATE -pedantic-errors)
