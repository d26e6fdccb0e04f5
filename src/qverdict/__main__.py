from qverdict.cli import main

main()
