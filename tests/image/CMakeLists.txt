anywarp_test(image SOURCES image_test.cpp USES anywarp_image)
