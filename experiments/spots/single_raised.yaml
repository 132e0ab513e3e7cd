board: Ks9h4d
pot: 550
stack: 9750
oop: 99-22,AJs-A6s,A3s-A2s,KTs-K2s,QTs-Q2s,J9s-J3s,T8s-T5s,98s-95s,87s-85s,76s-74s,65s-63s,54s-52s,43s,AJo-A5o,KJo-K8o,QJo-Q9o,JTo-J9o,T9o-T8o,98o,87o
ip: 22+,A2s+,K2s+,Q3s+,J5s+,T6s+,96s+,86s+,75s+,65s,54s,A4o+,K8o+,Q9o+,J9o+,T8o+,98o
bets: {flop: [33%, 75%], turn: [66%, 125%], river: [66%, 150%]}
raises: [3x]
donks: []
max_raises: 2
all_in_threshold: 67%
