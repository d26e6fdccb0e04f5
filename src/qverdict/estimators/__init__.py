"""How qverdict inspects, fits and questions any scikit-learn estimator, its own or a user's."""
