"""What a custodian does with the vault as a whole: accept, reveal, retire, erase, verify, rotate, back up."""
