#include "support/terminal_text.h"

#include "gtest/gtest.h"

namespace autoscaler {
namespace {

TEST(Paragraph, BreaksAtSpacesAndInsideWordsThatAreTooLong) {
  const std::string word(70, 'a');
  EXPECT_EQ(Paragraph("- ", word + " " + word), "- " + word + "\n  " + word + "\n");
  EXPECT_EQ(Paragraph("", std::string(79, 'a') + "é"), std::string(79, 'a') + "\né\n");
}

TEST(FigureTable, AlignsFiguresAndHidesControlCharacters) {
  EXPECT_EQ(FigureTable({{"Name", "N"}, {"a\x1b\n", "100"}}), "Name    N\na??   100\n");
}

TEST(Printable, HidesUnicodesControlsAndKeepsItsLetters) {
  EXPECT_EQ(Printable("a\u009b2J\u2028é\u00a0…\n\xc2"), "a?2J?é\u00a0…\n\xc2");
  EXPECT_EQ(Escaped("é\n\u0085"), "é\\x0a\\xc2\\x85");
  EXPECT_EQ(ListTable({{"Name"}, {"a\nb"}}), "Name\na?b\n\n");
}

}  // namespace
}  // namespace autoscaler
