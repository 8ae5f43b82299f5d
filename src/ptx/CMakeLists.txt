anywarp_layer(ptx
  SOURCES annotation_parser.cpp constant.cpp declaration_parser.cpp function_parser.cpp initializer.cpp lexer.cpp
          linker.cpp outline.cpp program.cpp references.cpp slicer.cpp syntax.cpp types.cpp
  USES anywarp_support)
