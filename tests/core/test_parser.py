from sitecopy.cli.parser import Parser


def test_argparse_still_has_the_private_table_of_flags():
    parser = Parser()
    parser.add_argument("-a", "--alone")
    parser.add_argument_group("Group").add_argument("--grouped")
    assert set(parser.flags) == {"-h", "--help", "-a", "--alone", "--grouped"}
