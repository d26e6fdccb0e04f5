"""Does a quantum model beat a classical one on my data?"""
